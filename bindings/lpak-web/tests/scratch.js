import { execFileSync } from "node:child_process";
import { createCipheriv, createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/**
 * Bytes that do not compress, the same for the same seed.
 * @param {string} seed
 * @param {number} size
 */
export function noise(seed, size) {
  return createCipheriv("aes-256-ctr", createHash("sha256").update(seed).digest(), Buffer.alloc(16)).update(
    Buffer.alloc(size),
  );
}

/** @param {string | Uint8Array} bytes */
export function sha256(bytes) {
  return createHash("sha256").update(bytes).digest("hex");
}

export class Folder {
  /** @param {string} root */
  constructor(root) {
    this.root = root;
    mkdirSync(root, { recursive: true });
  }

  /** One that is removed when the tests end. */
  static temporary() {
    const root = mkdtempSync(join(tmpdir(), "lpak-web-"));
    process.on("exit", () => rmSync(root, { recursive: true }));
    return new Folder(root);
  }

  /** @param {string} name */
  path(name) {
    return join(this.root, name);
  }

  /** @param {string} name */
  read(name) {
    return readFileSync(this.path(name));
  }

  /** @param {Record<string, string | Uint8Array>} files */
  write(files) {
    for (const [name, bytes] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), bytes);
    }
  }

  /** @param {string} script */
  sh(script) {
    const env = { ...process.env, LPAK_KEY_PASSWORD: "" };
    return execFileSync("sh", ["-euc", script], { cwd: this.root, env, encoding: "utf8", stdio: "pipe" });
  }
}
