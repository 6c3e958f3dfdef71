// The globals of the page that the tests drive.
declare var lpak: typeof import("lpak-web");
declare var tree: import("lpak-web").Tree;
declare var warnings: string[];
