// The files, as a tree of folders. The page's scripts are joined in the order data, treemap, tables, page.

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {[name: string, size: number, stored: number, isUnopened: boolean][]} files in byte order
 * @property {number[][]} duplicates positions in `files`
 * @property {{ missing: string[], fromDisk: string[], unserved: [string, string][] } | null} trace
 */

/** @typedef {"size" | "stored"} Measure */

/**
 * A file or a folder.
 * @typedef {object} Item
 * @property {string} path
 * @property {Item | undefined} parent
 * @property {Item[] | undefined} children
 * @property {number} size
 * @property {number} stored
 * @property {number} files
 * @property {number} unopened how many of its files
 */

/** @type {Data} */
const data = JSON.parse(element("data").textContent ?? "");
/** @type {Map<string, Item>} */
const folders = new Map();
const rootFolder = folderAt("");
const allFiles = data.files.map(([path, size, stored, isUnopened]) => addFile(path, size, stored, isUnopened));

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} path */
function parentPath(path) {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** @param {Item} item */
function ownName(item) {
  return item.path.slice(item.path.lastIndexOf("/") + 1);
}

/**
 * @param {string} path
 * @returns {Item}
 */
function folderAt(path) {
  let folder = folders.get(path);
  if (!folder) {
    const parent = path === "" ? undefined : folderAt(parentPath(path));
    folder = { path, parent, children: [], size: 0, stored: 0, files: 0, unopened: 0 };
    parent?.children?.push(folder);
    folders.set(path, folder);
  }
  return folder;
}

/**
 * @param {string} path
 * @param {number} size
 * @param {number} stored
 * @param {boolean} isUnopened
 */
function addFile(path, size, stored, isUnopened) {
  /** @type {Item} */
  const file = {
    path,
    parent: folderAt(parentPath(path)),
    children: undefined,
    size,
    stored,
    files: 1,
    unopened: Number(isUnopened),
  };
  file.parent?.children?.push(file);
  for (let folder = file.parent; folder; folder = folder.parent) {
    folder.size += size;
    folder.stored += stored;
    folder.files += 1;
    folder.unopened += file.unopened;
  }
  return file;
}

/**
 * @param {Item[]} items
 * @param {Measure} measure
 */
function largestFirst(items, measure) {
  return [...items].sort((a, b) => b[measure] - a[measure]);
}

/**
 * In the units that the command prints.
 * @param {number} bytes
 */
function sizeText(bytes) {
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(2)} ${"KMGTPEZY"[power - 1]}iB`;
}

/** @param {number} count */
function countText(count) {
  return count.toLocaleString("en");
}
