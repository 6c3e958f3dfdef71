// Ranges of one file, from a host that may fail, send less than was asked, or know no ranges. Nothing here is checked.

/** @import { Bytes } from "./bytes.js" */

import { join } from "./bytes.js";
import { LpakError } from "./error.js";
import { HttpError, chunksOf, discard, downloadParts, request, withRetries } from "./http.js";
import { pastCaches, shown } from "./urls.js";
import { shared, unlessAborted } from "./waiting.js";

const HEADER_SIZE = 128;

/**
 * @typedef {object} Settings
 * @property {RequestCredentials | undefined} credentials
 * @property {(message: string) => void} warn
 */

export class HostedFile {
  #url;
  #settings;
  #mayChangeQuery;
  #ignoresRanges = false;
  /** @type {Map<string, Promise<Blob>>} The whole file, by the URL that it came from. */
  #copies = new Map();

  /**
   * @param {URL} url
   * @param {boolean} mayChangeQuery not so for a URL that may be presigned
   * @param {Settings} settings
   */
  constructor(url, mayChangeQuery, settings) {
    this.#url = url;
    this.#mayChangeQuery = mayChangeQuery;
    this.#settings = settings;
    this.name = shown(url);
  }

  /** From now on, it is asked for by a URL that no cache has seen. */
  avoidCaches() {
    if (!this.#mayChangeQuery) return;
    this.#mayChangeQuery = false;
    this.#url = pastCaches(this.#url);
    this.#copies.clear();
  }

  /**
   * As much of a pack's header as there is, as the host has it now.
   * @param {AbortSignal} [signal]
   */
  header(signal) {
    return withRetries(async () => {
      const parts = [];
      const response = await this.#request(0, HEADER_SIZE, signal);
      for await (const chunk of chunksOf(response, HEADER_SIZE, signal)) parts.push(chunk);
      return join(parts);
    }, signal);
  }

  /**
   * Gives `take` all the bytes from `start` to `end`, in order.
   * @param {number} start
   * @param {number} end
   * @param {number} fileSize
   * @param {AbortSignal} signal
   * @param {(chunk: Bytes) => void} take
   */
  async range(start, end, fileSize, signal, take) {
    let offset = start;
    const getSome = async () => {
      const before = offset;
      try {
        for await (const chunk of this.#chunks(offset, end, fileSize, signal)) {
          offset += chunk.length;
          take(chunk);
        }
      } catch (error) {
        if (offset === before || !(error instanceof HttpError)) throw error;
      }
      if (offset === before) throw this.#cutShort();
    };
    while (offset < end) await withRetries(getSome, signal);
  }

  /**
   * @param {number} start
   * @param {number} end
   * @param {number} fileSize
   * @param {AbortSignal} signal
   * @returns {AsyncGenerator<Bytes>}
   */
  async *#chunks(start, end, fileSize, signal) {
    if (!this.#ignoresRanges) {
      const response = await this.#request(start, end, signal);
      if (response.status === 206 || start === 0) return yield* chunksOf(response, end - start, signal);
      discard(response);
      this.#ignoresRanges = true;
    }
    const copy = await unlessAborted(
      shared(this.#copies, this.#url.href, () => this.#downloadAll(fileSize)),
      signal,
    );
    const bytes = await copy
      .slice(start, end)
      .arrayBuffer()
      .catch((cause) => {
        throw new LpakError("too-large", `the browser has no room for all of ${this.name}`, cause);
      });
    yield new Uint8Array(bytes);
  }

  /** @param {number} fileSize */
  async #downloadAll(fileSize) {
    const { credentials, warn } = this.#settings;
    warn(`the host of ${this.name} ignores Range, so all ${fileSize} bytes are downloaded`);
    // A browser may keep a Blob on disk.
    return new Blob(await downloadParts(this.#url, fileSize, { credentials, cache: "no-store" }));
  }

  /**
   * @param {number} start
   * @param {number} end
   * @param {AbortSignal | undefined} signal
   */
  async #request(start, end, signal) {
    // One range and no other header, so that CORS needs no preflight. The HTTP cache would make requests take turns.
    const headers = { Range: `bytes=${start}-${end - 1}` };
    let response;
    try {
      response = await request(this.#url, {
        headers,
        signal,
        cache: "no-store",
        credentials: this.#settings.credentials,
      });
    } catch (error) {
      throw error instanceof HttpError && error.status === 416 ? this.#cutShort() : error;
    }
    const fault = response.status === 206 ? faultOfRange(response.headers, start) : undefined;
    if (!fault) return response;
    discard(response);
    throw new HttpError(this.#url, fault, response.status);
  }

  #cutShort() {
    return new LpakError("damaged", `${this.name} is cut short`);
  }
}

/**
 * Another origin's headers may be hidden. Checksums then find what these would have.
 * @param {Headers} headers
 * @param {number} start
 */
function faultOfRange(headers, start) {
  const encoding = headers.get("Content-Encoding") ?? "identity";
  if (encoding !== "identity") return "it has a Content-Encoding, so no range of it can be read; upload it with none";
  const range = headers.get("Content-Range");
  return range === null || range.startsWith(`bytes ${start}-`) ? undefined : "the host sent another range";
}
