// The bridge to the WebAssembly, whose side of it is `src/host.rs` and `src/requests.rs`.

/** @import { Bytes } from "./bytes.js" */
/** @import { Entry } from "./api.js" */

import { LpakError } from "./error.js";
import { download } from "./http.js";
import { shared } from "./waiting.js";

/** @typedef {{ size: number, signatureOffset: number, version: string }} Shape */

/**
 * @typedef {object} Answers
 * @property {null} start
 * @property {string | null} admit
 * @property {string} manifestName
 * @property {{ path: string, size: number, sha256: string }} nameIndex
 * @property {{ name: string, path: string, sha256: string }[]} describe
 * @property {Shape} meet
 * @property {null} mount
 * @property {string[]} warnings
 * @property {Entry | null} stat
 * @property {Entry[]} list
 * @property {string[]} glob
 * @property {{ size: number, owner: string }} find
 * @property {{ archives: number[], warnings: string[] }} needs
 * @property {null} read
 */

/**
 * The parts of archives that one request may read.
 * @typedef {object} Supply
 * @property {(archive: number, start: number, end: number) => boolean} want
 * @property {(archive: number, start: number, to: Uint8Array) => void} copy
 */

/** @type {Supply} */
const NO_SUPPLY = { want: () => false, copy: () => {} };
const MAX_WASM_SIZE = 16 << 20;

/** @type {Map<string, Promise<WebAssembly.Module>>} */
const modules = new Map();

/** @param {URL} url */
async function compile(url) {
  const bytes = await download(url, MAX_WASM_SIZE, {});
  try {
    return await WebAssembly.compile(bytes);
  } catch (cause) {
    throw new LpakError("unsupported", `cannot compile ${url} (see the option "wasm"): ${cause}`, cause);
  }
}

export class Reader {
  /** @type {{ memory: WebAssembly.Memory, lpak_request: () => void }} */
  // @ts-expect-error `start` sets it, since an instance needs its imports first.
  #exports;
  /** @type {Uint8Array[]} */
  #inputs = [];
  /** @type {Bytes[]} */
  #outputs = [];
  #supply = NO_SUPPLY;
  /** @type {LpakError | undefined} */
  #crash;

  /**
   * @param {URL} url
   * @param {readonly string[]} keys
   */
  static async start(url, keys) {
    const reader = new Reader();
    const module = await shared(modules, url.href, () => compile(url));
    const instance = await WebAssembly.instantiate(module, { lpak: reader.#imports() });
    reader.#exports = /** @type {any} */ (instance.exports);
    reader.ask("start", { keys });
    return reader;
  }

  /** @returns {Record<string, (...numbers: number[]) => number | void>} */
  #imports() {
    // An address past 2 GiB arrives as a negative number.
    /** @type {(address: number, size: number) => Uint8Array} */
    const memory = (address, size) => new Uint8Array(this.#exports.memory.buffer, address >>> 0, size >>> 0);
    return {
      input_size: (number) => this.#inputs[number].length,
      copy_input: (number, to) => memory(to, this.#inputs[number].length).set(this.#inputs[number]),
      want: (archive, start, end) => Number(this.#supply.want(archive, start, end)),
      copy_archive: (archive, start, to, size) => this.#supply.copy(archive, start, memory(to, size)),
      output: (from, size) => void this.#outputs.push(memory(from, size).slice()),
    };
  }

  /**
   * @template {keyof Answers} Name
   * @param {Name} name
   * @param {object} fields
   * @param {Uint8Array[]} inputs
   * @returns {Answers[Name]}
   */
  ask(name, fields, ...inputs) {
    return this.#call({ [name]: fields }, inputs, NO_SUPPLY).value;
  }

  /**
   * @param {"mount" | "read"} name
   * @param {object} fields
   * @param {Supply} supply
   * @returns {Bytes[]} the parts of the file, if one is read
   */
  run(name, fields, supply) {
    return this.#call({ [name]: fields }, [], supply).parts;
  }

  /**
   * @param {object} request
   * @param {Uint8Array[]} inputs
   * @param {Supply} supply
   */
  #call(request, inputs, supply) {
    if (this.#crash) throw this.#crash;
    /** @type {Bytes[]} */
    const parts = [];
    this.#inputs = [new TextEncoder().encode(JSON.stringify(request)), ...inputs];
    this.#outputs = parts;
    this.#supply = supply;
    try {
      this.#exports.lpak_request();
    } catch (cause) {
      // It stopped halfway, so nothing that it holds can be believed.
      this.#crash = new LpakError("too-large", `the reader ran out of memory; open it again (${cause})`, cause);
      throw this.#crash;
    } finally {
      this.#inputs = [];
      this.#outputs = [];
      this.#supply = NO_SUPPLY;
    }
    const { value, failure } = JSON.parse(new TextDecoder().decode(parts.pop()));
    if (failure) throw new LpakError(failure.kind, failure.message);
    return { value, parts };
  }
}
