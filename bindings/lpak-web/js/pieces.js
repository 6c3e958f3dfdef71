// An archive as pieces of a fixed grid, each from memory, the browser's cache or the host.
//
// What is wanted within one task is looked up together, and neighbours that are missing go into one request.

/** @import { Bytes } from "./bytes.js" */
/** @import { HostedFile } from "./hosted-file.js" */
/** @import { Shape } from "./reader.js" */
/** @import { Shelf } from "./storage.js" */

import { nextTask } from "./waiting.js";

/** That of a signature's blocks, so that checking one needs no second piece. */
const PIECE_SIZE = 64 << 10;
/** Downloading this much in vain is quicker than another request. */
const MAX_GAP = 2 * PIECE_SIZE;
const MAX_REQUEST_SIZE = 8 << 20;
const MAX_REQUESTS = 6;
const MAX_RECENT_PIECES = 64;

/** A piece that is on its way. */
class Wanted {
  waiters = 0;
  /** @type {Run | undefined} */
  run;
  /** @type {(bytes: Bytes) => void} */
  resolve = () => {};
  /** @type {(error: unknown) => void} */
  reject = () => {};
  /** @type {Promise<Bytes>} */
  bytes = new Promise((resolve, reject) => Object.assign(this, { resolve, reject }));

  /** @param {number} start */
  constructor(start) {
    this.start = start;
  }
}

/**
 * The pieces of one request that have not come yet, in order.
 * @typedef {{ pieces: Wanted[], controller: AbortController }} Run
 */

export class Pieces {
  #shape;
  #shelf;
  /** @type {Map<number, Wanted>} By start, as all of these are. */
  #wanted = new Map();
  /** @type {Map<number, Bytes>} The oldest first. */
  #recent = new Map();
  /** @type {Set<number>} */
  #suspects = new Set();
  /** @type {Wanted[]} */
  #batch = [];
  /** @type {Run[]} */
  #queue = [];
  #requests = 0;

  /**
   * @param {HostedFile} file
   * @param {Shape} shape
   * @param {Shelf} shelf
   */
  constructor(file, shape, shelf) {
    this.file = file;
    this.#shape = shape;
    this.#shelf = shelf;
  }

  /**
   * Of the piece that holds `offset`. The grid begins afresh at the signature, which is read apart from the files.
   * @param {number} offset
   */
  startOf(offset) {
    const { signatureOffset } = this.#shape;
    const origin = offset < signatureOffset ? 0 : signatureOffset;
    return offset - ((offset - origin) % PIECE_SIZE);
  }

  /** @param {number} start */
  endOf(start) {
    const { signatureOffset, size } = this.#shape;
    return Math.min(start + PIECE_SIZE, start < signatureOffset ? signatureOffset : size);
  }

  /**
   * `release` is called when the caller waits no longer. A request that no one waits for is stopped.
   * @param {number} start
   * @returns {{ bytes: Promise<Bytes>, release: () => void }}
   */
  get(start) {
    const recent = this.#recent.get(start);
    if (recent) {
      this.#remember(start, recent);
      return { bytes: Promise.resolve(recent), release: () => {} };
    }
    const piece = this.#wanted.get(start) ?? this.#want(start);
    piece.waiters += 1;
    return { bytes: piece.bytes, release: () => this.#release(piece) };
  }

  /**
   * From now on, these come from the host itself.
   * @param {Iterable<number>} starts
   */
  distrust(starts) {
    this.file.avoidCaches();
    for (const start of starts) {
      this.#recent.delete(start);
      this.#suspects.add(start);
    }
  }

  /** @param {number} start */
  #want(start) {
    const piece = new Wanted(start);
    this.#wanted.set(start, piece);
    if (this.#batch.push(piece) === 1) nextTask().then(() => this.#seek(this.#batch.splice(0)));
    return piece;
  }

  /** @param {Wanted} piece */
  #release(piece) {
    piece.waiters -= 1;
    const { run } = piece;
    if (!run || run.pieces.some((other) => other.waiters > 0)) return;
    run.controller.abort();
    for (const other of run.pieces.splice(0)) this.#wanted.delete(other.start);
  }

  /** @param {Wanted[]} batch */
  async #seek(batch) {
    /** @type {Wanted[]} */
    const missing = [];
    /** @param {Wanted} piece */
    const lookUp = async (piece) => {
      const kept = await this.#shelf.get(piece.start);
      const isWhole = kept?.length === this.endOf(piece.start) - piece.start;
      if (isWhole && !this.#suspects.has(piece.start)) this.#arrived(piece, kept);
      else missing.push(piece);
    };
    await Promise.all(batch.map(lookUp));

    /** @type {Run | undefined} */
    let run;
    for (const piece of missing.sort((a, b) => a.start - b.start)) {
      if (piece.waiters === 0) {
        this.#wanted.delete(piece.start);
        continue;
      }
      if (!run || !this.#canJoin(run, piece)) {
        run = { pieces: [], controller: new AbortController() };
        this.#queue.push(run);
      }
      run.pieces.push(piece);
      piece.run = run;
    }
    while (this.#requests < MAX_REQUESTS && this.#queue.length > 0) this.#workOffQueue();
  }

  /**
   * @param {Run} run
   * @param {Wanted} piece
   */
  #canJoin({ pieces }, piece) {
    const gap = piece.start - this.endOf(pieces[pieces.length - 1].start);
    return gap <= MAX_GAP && piece.start - pieces[0].start < MAX_REQUEST_SIZE;
  }

  async #workOffQueue() {
    this.#requests += 1;
    for (let run = this.#queue.shift(); run; run = this.#queue.shift()) {
      try {
        if (run.pieces.length > 0) await this.#download(run);
      } catch (error) {
        for (const piece of run.pieces.splice(0)) {
          this.#wanted.delete(piece.start);
          piece.reject(error);
        }
      }
    }
    this.#requests -= 1;
  }

  /** @param {Run} run */
  async #download({ pieces, controller }) {
    let start = pieces[0].start;
    let bytes = new Uint8Array(this.endOf(start) - start);
    let filled = 0;
    /** @param {Bytes} chunk */
    const take = (chunk) => {
      while (chunk.length > 0) {
        const count = Math.min(chunk.length, bytes.length - filled);
        bytes.set(chunk.subarray(0, count), filled);
        filled += count;
        chunk = chunk.subarray(count);
        if (filled < bytes.length) return;
        // A piece in a gap is kept too, since it has been paid for.
        this.#shelf.put(start, bytes);
        if (pieces[0]?.start === start) this.#arrived(pieces.splice(0, 1)[0], bytes);
        start += bytes.length;
        bytes = new Uint8Array(this.endOf(start) - start);
        filled = 0;
      }
    };
    await this.file.range(
      start,
      this.endOf(pieces[pieces.length - 1].start),
      this.#shape.size,
      controller.signal,
      take,
    );
  }

  /**
   * @param {Wanted} piece
   * @param {Bytes} bytes
   */
  #arrived(piece, bytes) {
    piece.run = undefined;
    this.#wanted.delete(piece.start);
    this.#remember(piece.start, bytes);
    piece.resolve(bytes);
  }

  /**
   * Small files that are read one after another often share a piece.
   * @param {number} start
   * @param {Bytes} bytes
   */
  #remember(start, bytes) {
    this.#recent.delete(start);
    this.#recent.set(start, bytes);
    const [oldest] = this.#recent.keys();
    if (this.#recent.size > MAX_RECENT_PIECES) this.#recent.delete(oldest);
  }
}
