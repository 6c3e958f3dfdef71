/** @import { Bytes } from "./bytes.js" */
/** @import { Pieces } from "./pieces.js" */

import { unlessAborted } from "./waiting.js";

/** The pieces that one request to the reader has asked for. It holds them, so that each try gets further than the last. */
export class Holding {
  #piecesOf;
  /** @type {Map<number, Map<number, Bytes | undefined>>} By archive and start. Undefined until it is loaded. */
  #held = new Map();
  lacksSome = false;

  /** @param {(archive: number) => Pieces} piecesOf */
  constructor(piecesOf) {
    this.#piecesOf = piecesOf;
  }

  /** The numbers of the archives that were asked for. */
  archives() {
    return [...this.#held.keys()];
  }

  /**
   * @param {number} archive
   * @param {number} start
   * @param {number} end
   */
  want(archive, start, end) {
    const pieces = this.#piecesOf(archive);
    const held = this.#held.get(archive) ?? new Map();
    this.#held.set(archive, held);
    let isAllHere = true;
    for (let offset = start; offset < end; offset = pieces.endOf(pieces.startOf(offset))) {
      if (held.get(pieces.startOf(offset))) continue;
      held.set(pieces.startOf(offset), undefined);
      isAllHere = false;
      this.lacksSome = true;
    }
    return isAllHere;
  }

  /**
   * @param {number} archive
   * @param {number} start of bytes that `want` has said are here
   * @param {Uint8Array} to
   */
  copy(archive, start, to) {
    for (let filled = 0; filled < to.length;) {
      const pieceStart = this.#piecesOf(archive).startOf(start + filled);
      const piece = /** @type {Bytes} */ (this.#held.get(archive)?.get(pieceStart));
      const part = piece.subarray(start + filled - pieceStart).subarray(0, to.length - filled);
      to.set(part, filled);
      filled += part.length;
    }
  }

  /**
   * Gets what was wanted in vain.
   * @param {AbortSignal | undefined} signal
   * @param {(count: number) => void} onBytes
   */
  async load(signal, onBytes) {
    const loads = [];
    const releases = [];
    for (const [archive, held] of this.#held) {
      for (const start of [...held.keys()].filter((start) => !held.get(start))) {
        const { bytes, release } = this.#piecesOf(archive).get(start);
        releases.push(release);
        loads.push(
          bytes.then((bytes) => {
            held.set(start, bytes);
            onBytes(bytes.length);
          }),
        );
      }
    }
    try {
      await unlessAborted(Promise.all(loads), signal);
      this.lacksSome = false;
    } finally {
      for (const release of releases) release();
    }
  }

  /** Lets go of all, and sees to it that they do not come from a cache again. */
  distrust() {
    for (const [archive, held] of this.#held) this.#piecesOf(archive).distrust(held.keys());
    this.#held.clear();
  }
}
