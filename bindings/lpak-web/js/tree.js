/** @import { Archives } from "./archives.js" */
/** @import { Bytes } from "./bytes.js" */
/** @import * as api from "./api.js" */
/** @import { Reader } from "./reader.js" */

import { join } from "./bytes.js";
import { LpakError, within } from "./error.js";
import { shared, unlessAborted } from "./waiting.js";

/** @implements {api.Tree} */
export class Tree {
  #reader;
  #archives;
  #warn;
  /** @type {Map<string, Promise<void>>} For each archive that owns a file, the mounting of it and all that it needs. */
  #mounts = new Map();

  /**
   * @param {Reader} reader
   * @param {Archives} archives
   * @param {(message: string) => void} warn
   */
  constructor(reader, archives, warn) {
    this.#reader = reader;
    this.#archives = archives;
    this.#warn = warn;
    for (const warning of reader.ask("warnings", {})) warn(warning);
  }

  /** @param {string} name */
  stat(name) {
    return this.#reader.ask("stat", { name });
  }

  list(folder = "") {
    return this.#reader.ask("list", { folder });
  }

  /** @param {string} pattern */
  glob(pattern) {
    return this.#reader.ask("glob", { pattern });
  }

  /**
   * @param {string} name
   * @param {api.ReadOptions} [options]
   */
  async read(name, options) {
    const [bytes] = (await this.readAll([name], options)).values();
    return bytes;
  }

  /**
   * @param {Iterable<string>} names
   * @param {api.ReadOptions} [options]
   */
  async readAll(names, { signal, onProgress } = {}) {
    if (typeof names === "string") throw new LpakError("invalid", "readAll takes a list of names, such as glob gives");
    signal?.throwIfAborted();
    const files = [...new Set(names)].map((name) => ({ name, ...this.#reader.ask("find", { name }) }));
    const total = files.reduce((sum, file) => sum + file.size, 0);
    const ending = new AbortController();
    let loaded = 0;
    /** @param {number} count */
    const advance = (count) => {
      loaded += count;
      if (!ending.signal.aborted) onProgress?.({ loaded, total });
    };
    advance(0);
    try {
      const reads = files.map((file) => this.#readFile(file, ending.signal, advance));
      const contents = await unlessAborted(Promise.all(reads), signal);
      return new Map(files.map((file, position) => [file.name, contents[position]]));
    } finally {
      // After a failure or an abort, this stops the rest.
      ending.abort();
    }
  }

  /**
   * @param {{ name: string, size: number, owner: string }} file
   * @param {AbortSignal} signal
   * @param {(count: number) => void} advance
   * @returns {Promise<Bytes>}
   */
  async #readFile({ name, size, owner }, signal, advance) {
    let counted = 0;
    /** @param {number} count */
    const onBytes = (count) => {
      // The last byte counts only once the file has passed its checks.
      const step = Math.min(count, size - 1 - counted);
      if (step <= 0) return;
      counted += step;
      advance(step);
    };
    try {
      await shared(this.#mounts, owner, () => this.#mount(owner));
      signal.throwIfAborted();
      const bytes = join(await this.#archives.read(name, signal, onBytes));
      advance(size - counted);
      return bytes;
    } catch (error) {
      throw within(`cannot read ${name}`, error);
    }
  }

  /** @param {string} owner */
  async #mount(owner) {
    const { archives, warnings } = this.#reader.ask("needs", { owner });
    for (const warning of warnings) this.#warn(warning);
    await this.#archives.mount(archives);
  }
}
