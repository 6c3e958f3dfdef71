/** @import { AddressInfo } from "node:net" */
/** @import { Folder } from "./scratch.js" */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * Serves `site`, as several hosts that each have a port.
 * @param {Folder} work
 */
export async function startNginx(work) {
  const settings = {
    plain: "",
    foreign: "add_header Access-Control-Allow-Origin * always;",
    withoutRanges: "add_header Access-Control-Allow-Origin * always; max_ranges 0; gzip on; gzip_types *;",
    withoutCors: "",
  };
  const hosts = { ...settings };
  let servers = "";
  for (const name of /** @type {(keyof settings)[]} */ (Object.keys(settings))) {
    const address = `127.0.0.1:${await freePort()}`;
    hosts[name] = `http://${address}`;
    servers += `server { listen ${address}; root site; ${settings[name]} }\n`;
  }
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path temp;`);
  work.write({
    "nginx.conf": `daemon off; master_process off; pid nginx.pid; events {}
      http { ${temporary.join(" ")} types { text/html html; text/javascript js; } default_type application/octet-stream;
        log_format short '$request_method $bytes_sent $request_uri'; access_log access.log short; ${servers} }`,
  });
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn("nginx", ["-p", work.root, "-c", "nginx.conf", "-e", "errors.log"], { env, stdio: "inherit" });
  await once(nginx, "spawn");
  const barrier = () => fetch(`${hosts.plain}/barrier`, { method: "HEAD" });
  while (!(await barrier().catch(() => setTimeout(20)))) {
    if (nginx.exitCode !== null) throw new Error(`nginx did not start: ${work.read("errors.log")}`);
  }

  return {
    hosts,
    stop: () => nginx.kill(),
    /** The requests for data since the last call. nginx has one thread, so once it answers, earlier lines are written. */
    async takeLog() {
      await barrier();
      const lines = work.read("access.log").toString().split("\n");
      work.write({ "access.log": "" });
      const requests = lines.map((line) => line.split(" ")).filter(([, , url]) => /\.(lpak|zip|json)/.test(url));
      const bytes = requests.reduce((sum, [, sent]) => sum + Number(sent), 0);
      return { bytes, urls: requests.map(([, , url]) => url), methods: requests.map(([method]) => method) };
    },
  };
}
