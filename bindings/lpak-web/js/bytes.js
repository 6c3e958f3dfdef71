import { LpakError } from "./error.js";

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

/**
 * @param {Bytes[]} parts
 * @returns {Bytes}
 */
export function join(parts) {
  if (parts.length === 1) return parts[0];
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  let all;
  try {
    all = new Uint8Array(size);
  } catch (cause) {
    throw new LpakError("too-large", `the browser has no memory for ${size} bytes`, cause);
  }
  let offset = 0;
  for (const part of parts) {
    all.set(part, offset);
    offset += part.length;
  }
  return all;
}
