/**
 * Stops waiting when `signal` aborts. The work goes on, since others may be waiting for it.
 * @template T
 * @param {Promise<T>} work
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<T>}
 */
export function unlessAborted(work, signal) {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const waiters = waitersOf(signal).add(reject);
    if (signal.aborted) reject(signal.reason);
    work.then(resolve, reject).finally(() => waiters.delete(reject));
  });
}

/** @type {WeakMap<AbortSignal, Set<(reason: unknown) => void>>} */
const waitersBySignal = new WeakMap();

/**
 * One listener serves them all, because adding a listener takes longer the more there are.
 * @param {AbortSignal} signal
 */
function waitersOf(signal) {
  const waiters = waitersBySignal.get(signal) ?? new Set();
  if (!waitersBySignal.has(signal)) {
    waitersBySignal.set(signal, waiters);
    signal.addEventListener("abort", () => waiters.forEach((reject) => reject(signal.reason)));
  }
  return waiters;
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal | undefined} signal
 */
export function pause(milliseconds, signal) {
  return unlessAborted(new Promise((resolve) => setTimeout(resolve, milliseconds)), signal);
}

/**
 * Not a timer, which a hidden tab would hold back for a second or more.
 * @returns {Promise<void>}
 */
export function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/**
 * Starts the work for a key once, and again only if it has failed.
 * @template Key, T
 * @param {Map<Key, Promise<T>>} started
 * @param {Key} key
 * @param {() => Promise<T>} start
 */
export function shared(started, key, start) {
  let work = started.get(key);
  if (!work) {
    work = start();
    started.set(key, work);
    work.catch(() => started.delete(key));
  }
  return work;
}
