/** @import { TestContext } from "node:test" */

import assert from "node:assert/strict";
import { test } from "node:test";
import { noise } from "../scratch.js";
import { Visit, nginx, ourKey } from "../site.js";

const trusting = { trust: ourKey, cache: false };

/** @param {TestContext} t */
async function visitWithFiles(t) {
  const visit = await Visit.start(t);
  visit.folder.write({ "in/a": noise("a", 300_000), "in/b": noise("b", 900_000) });
  visit.sh("mkdir site; lpak pack -C in . -o site/game.lpak");
  return visit;
}

/**
 * Changes `b` and not its CRC, by adding the CRC's polynomial, so that only a hash can tell.
 * @param {Visit} visit
 */
function forge(visit) {
  const pack = visit.folder.read("site/game.lpak");
  for (const [offset, byte] of [0x41, 0x06, 0x71, 0xdb, 0x01].entries()) pack[800_000 + offset] ^= byte;
  visit.folder.write({ "site/game.lpak": pack });
}

test("a pack must be signed by a trusted key, and be as it was signed", async (t) => {
  const visit = await visitWithFiles(t);
  await assert.rejects(visit.open("site/game.lpak", trusting), /not-trusted: .*it is unsigned/);
  visit.sh('lpak sign site/game.lpak --key "$KEYS/theirs.key"');
  await assert.rejects(visit.open("site/game.lpak", { trust: ourKey }), /not-trusted: .*signed by another key/);
  // The header is the same, so the cache offers the other key's signature first.
  visit.sh('lpak sign site/game.lpak --key "$KEYS/ours.key"');
  await visit.open("site/game.lpak", { trust: ourKey });
  await visit.expectTree("in");

  forge(visit);
  await visit.open("site/game.lpak", { cache: false });
  assert.equal((await visit.read("b")).length, 1, "the forgery passes every checksum");
  await visit.open("site/game.lpak", trusting);
  await visit.expectFiles("in", "a");
  await assert.rejects(visit.read("b"), /damaged: cannot read b: .*altered after it was signed/);
});

test("a key that is missing or malformed does not turn the check off", async (t) => {
  const visit = await visitWithFiles(t);
  for (const trust of [undefined, [], "", "RWnonsense"]) {
    await assert.rejects(visit.open("site/game.lpak", { trust }), /invalid: /);
  }
});

test("a site with versions gives each channel's release, and never one for another", async (t) => {
  const visit = await visitWithFiles(t);
  visit.sh(`publish() { lpak publish site --to host --sign "$KEYS/ours.key" "$@"; }; publish --version 1
    mkdir next; echo beta > next/a; lpak pack -C next . -o site/game.lpak; publish --version 2 --channel beta`);
  await visit.open("host/", trusting);
  await visit.expectTree("in");
  await visit.open("host/", { ...trusting, channel: "beta" });
  await visit.expectTree("next");
  visit.sh("cd host; for end in json json.minisig; do cp lpak-manifest.beta.$end lpak-manifest.$end; done");
  await assert.rejects(visit.open("host/", trusting), /not-trusted: .*of the channel beta/);
});

test("a manifest must be signed, whole, and no older than the last", async (t) => {
  const visit = await visitWithFiles(t);
  visit.sh("lpak publish site");
  await assert.rejects(visit.open("site/", trusting), /not-trusted: .*it is unsigned/);
  visit.sh(`lpak publish site --sign "$KEYS/ours.key"; cp -r site old
    lpak pack -C in a -o site/game.lpak; lpak publish site --sign "$KEYS/ours.key"; cp -r site new`);
  await visit.open("site/", trusting);
  await visit.page.reload();
  visit.sh("cp old/* site");
  await assert.rejects(visit.open("site/", trusting), /not-trusted: .*stale or replayed/);
  visit.sh("cp new/* site; echo >> site/lpak-manifest.json");
  await assert.rejects(visit.open("site/", trusting), /not-trusted: .*it was altered/);
});

test("an index of names that the manifest does not name is refused", async (t) => {
  const visit = await visitWithFiles(t);
  visit.sh(`lpak publish site; sed -i 's/"b"/"c"/' site/lpak-index.json`);
  await assert.rejects(visit.open("site/"), /damaged: .*lpak-index.json: it is not the one that the manifest names/);
});

for (const isSigned of [true, false]) {
  test(`a signed manifest has ${isSigned ? "a signed pack read by ranges" : "an unsigned pack hashed whole"}`, async (t) => {
    const visit = await visitWithFiles(t);
    if (isSigned) visit.sh('lpak sign site/game.lpak --key "$KEYS/ours.key"');
    visit.sh('lpak publish site --sign "$KEYS/ours.key"');
    await visit.open("site/", trusting);
    await visit.expectFiles("in", "a");
    assert.equal((await nginx.takeLog()).bytes < 400_000, isSigned);
    forge(visit);
    await visit.open("site/", trusting);
    await assert.rejects(visit.read("b"), isSigned ? /damaged: .*altered/ : /damaged: .*does not have the hash/);
  });
}

test("a signed manifest vouches for a signed delta over an unsigned base", async (t) => {
  const visit = await visitWithFiles(t);
  visit.folder.write({ "site/packs.index": "game.lpak\npatch.lpak" });
  visit.sh(`echo more >> in/b; lpak pack -C in . -o new.lpak
    lpak diff site/game.lpak new.lpak --delta --compress=fast -o site/patch.lpak --sign "$KEYS/ours.key"
    lpak publish site --sign "$KEYS/ours.key"`);
  await visit.open("site/", trusting);
  await visit.expectTree("in");
});
