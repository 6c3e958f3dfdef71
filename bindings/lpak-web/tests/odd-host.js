/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { AddressInfo } from "node:net" */
/** @import { TestContext } from "node:test" */

import { once } from "node:events";
import { createServer } from "node:http";

/**
 * @typedef {object} Exchange
 * @property {IncomingMessage} request
 * @property {ServerResponse} response
 * @property {number} start
 * @property {number} end
 * @property {(file: Uint8Array, start?: number, end?: number) => void} send answers with a range of a file
 */

/**
 * A host that misbehaves in ways that nginx cannot, until the test ends. Gives the URL of its one file.
 * @param {TestContext} t
 * @param {(exchange: Exchange) => void} answer
 */
export async function oddHost(t, answer) {
  const server = createServer((request, response) => {
    const [start, last] = (request.headers.range?.match(/\d+/g) ?? []).map(Number);
    response.setHeader("Access-Control-Allow-Origin", "*").setHeader("Access-Control-Expose-Headers", "*");
    /** @type {Exchange["send"]} */
    const send = (file, from = start, to = last + 1) => {
      const part = file.subarray(from, to);
      response.writeHead(206, { "Content-Range": `bytes ${from}-${from + part.length - 1}/${file.length}` }).end(part);
    };
    answer({ request, response, start, end: last + 1, send });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}/game.lpak`;
}
