/** @import * as api from "./api.js" */

import { Archives } from "./archives.js";
import { LpakError } from "./error.js";
import { HostedFile } from "./hosted-file.js";
import { describe } from "./published.js";
import { Reader } from "./reader.js";
import { Storage } from "./storage.js";
import { Tree } from "./tree.js";
import { absolute, inFolder, shown, withVersion } from "./urls.js";
import { unlessAborted } from "./waiting.js";

export { LpakError };

/** @param {api.OpenOptions} options */
async function start(options) {
  const { trust, cache = true, credentials, signal, onWarning, wasm } = options;
  const keys = trust === undefined ? [] : [trust].flat();
  // A key that failed to load must not turn the check off.
  if ("trust" in options && keys.length === 0) throw new LpakError("invalid", 'the option "trust" has no key');
  const warn = onWarning ?? ((message) => console.warn(`lpak: ${message}`));
  const wasmUrl = wasm === undefined ? new URL("./lpak.wasm", import.meta.url) : absolute(wasm);
  const reader = await unlessAborted(Reader.start(wasmUrl, keys), signal);
  return { reader, storage: new Storage(cache, warn), settings: { credentials, warn } };
}

/** @type {typeof api.openPack} */
export async function openPack(url, options = {}) {
  const urls = [url].flat().map(absolute);
  if (urls.length === 0) throw new LpakError("invalid", "there is no pack to open");
  const { reader, storage, settings } = await start(options);
  const sources = urls.map((url, number) => {
    const file = new HostedFile(url, url.protocol.startsWith("http") && !url.search, settings);
    // The reader tells packs apart by their labels, and two URLs may differ only in their queries.
    const isRepeated = urls.findIndex((other) => shown(other) === file.name) < number;
    return { file, label: isRepeated ? `${file.name} (number ${number + 1})` : file.name, keptAs: file.name };
  });
  const archives = new Archives(reader, sources, storage);
  await archives.mount([...sources.keys()], options.signal);
  for (const { keptAs } of sources) await storage.keepOnly(keptAs, archives.versionsOf(keptAs));
  return new Tree(reader, archives, settings.warn);
}

/** @type {typeof api.openFolder} */
export async function openFolder(url, options = {}) {
  const folder = absolute(url);
  const { reader, storage, settings } = await start(options);
  const { signal, credentials, trust, channel = "stable" } = options;
  const lines = await describe(reader, folder, channel, trust === undefined ? undefined : storage.trust(), {
    signal,
    credentials,
  });
  const keptAs = shown(inFolder(folder, reader.ask("manifestName", { channel })));
  const sources = lines.map(({ name, path, sha256 }) => {
    return { file: new HostedFile(withVersion(inFolder(folder, path), sha256), true, settings), label: name, keptAs };
  });
  await storage.keepOnly(keptAs, new Set(lines.map((line) => line.sha256)));
  return new Tree(reader, new Archives(reader, sources, storage), settings.warn);
}
