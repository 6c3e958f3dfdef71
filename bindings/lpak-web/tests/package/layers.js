import assert from "node:assert/strict";
import { test } from "node:test";
import { noise } from "../scratch.js";
import { Visit, nginx, ourKey } from "../site.js";

/** @param {string} middle */
const level = (middle) => Buffer.concat([noise("start", 2_500_000), Buffer.from(middle), noise("end", 300_000)]);

for (const isSigned of [false, true]) {
  test(`a chain of ${isSigned ? "signed" : "unsigned"} deltas gives the last version`, async (t) => {
    const visit = await Visit.start(t);
    visit.folder.write({
      "1/level": level("1"),
      "1/gone": "x",
      "1/old-name": noise("moved", 90_000),
      "1/same": "same",
    });
    visit.folder.write({ "2/level": level("22"), "2/new-name": noise("moved", 90_000), "2/same": "same" });
    visit.folder.write({
      "3/level": level("333"),
      "3/new-name": noise("moved", 90_000),
      "3/same": "same",
      "3/added": "y",
    });
    visit.folder.write({ "site/two.index": "1.lpak\n2.lpak", "site/packs.index": "1.lpak\n2.lpak\n3.lpak" });
    const sign = isSigned ? '--sign "$KEYS/ours.key"' : "";
    visit.sh(`lpak pack -C 1 . -o site/1.lpak ${sign}; lpak pack -C 2 . -o 2.lpak; lpak pack -C 3 . -o 3.lpak
      lpak diff site/1.lpak 2.lpak --delta --compress=fast -o site/2.lpak ${sign}
      lpak diff site/two.index 3.lpak --delta --compress=fast -o site/3.lpak ${sign}; lpak publish site ${sign}`);
    assert.ok(visit.folder.read("site/3.lpak").length < 10_000);
    const options = { cache: false, ...(isSigned ? { trust: ourKey } : {}) };
    for (const source of [["site/1.lpak", "site/2.lpak", "site/3.lpak"], "site/"]) {
      await visit.open(source, options);
      await visit.expectTree("3");
      const { urls } = await nginx.takeLog();
      assert.ok(urls.length <= 14, `the base's file comes in one request, not a frame at a time: ${urls}`);
    }
    await assert.rejects(visit.open("site/2.lpak", options), /invalid: .*2.lpak: it is a patch for the pack with id/);
  });
}

test("a published folder has the tree that its index gives on disk", async (t) => {
  const visit = await Visit.start(t);
  visit.folder.write({
    "base/a.txt": "base",
    "base/maps/one": "base",
    "extra/assets/hd.png": "extra",
    "extra/unseen": "extra",
    "mod/maps/one": "mod".repeat(100),
    "mod/a.txt": "denied",
    "site/packs.index": `ignorecase
      pack 100% #1 é+(x).lpak
      pack more/extra.lpak\nfrom assets\nat textures
      pack more/extra.lpak\nfrom assets\nat again
      pack mod.zip\nuntrusted maps`,
  });
  visit.sh(`mkdir site/more; lpak pack -C base . -o 'site/100% #1 é+(x).lpak'; lpak pack -C extra . -o site/more/extra.lpak
    (cd mod; zip -qr ../site/mod.zip .); lpak publish site; lpak extract site/packs.index -o expected`);
  await visit.open("site/?token=t");
  assert.match(await visit.warnings(), /mod.zip is untrusted, so its a.txt is ignored/);
  assert.deepEqual(await visit.read("TEXTURES/hd.png"), await visit.read("again/hd.png"));
  const { urls } = await nginx.takeLog();
  assert.ok(
    urls.every((url) => /(\.json|extra\.lpak)\?token=t/.test(url)),
    `only the owner is touched: ${urls}`,
  );
  await visit.expectTree("expected");
});

test("a published package is read though the index does not mount it", async (t) => {
  const visit = await Visit.start(t);
  visit.folder.write({ "base/a": "a", "map/dm1": "map", "site/packs.index": "base.lpak\npackages pkg" });
  visit.sh(
    "mkdir site/pkg; lpak pack -C base . -o site/base.lpak; lpak pack -C map . -o site/pkg/map_1.lpak; lpak publish site",
  );
  await visit.open("site/");
  await visit.expectFiles("map", "dm1");
});
