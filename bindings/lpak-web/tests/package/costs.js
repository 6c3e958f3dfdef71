import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { noise } from "../scratch.js";
import { Visit, nginx, ourKey, work } from "../site.js";

test("the WebAssembly is under 400 KB gzipped", (t) => {
  const size = gzipSync(work.read("site/node_modules/lpak-web/js/lpak.wasm")).length;
  t.diagnostic(`lpak.wasm: ${size} bytes gzipped`);
  assert.ok(size < 400_000);
});

test("out of a 200 MB pack", async (t) => {
  const visit = await Visit.start(t);
  const names = Array.from({ length: 4000 }, (_, number) => `textures/${String(number).padStart(4, "0")}.png`);
  for (const name of names) visit.folder.write({ [`in/${name}`]: noise(name, 50_000) });
  visit.sh(
    'mkdir site; lpak pack -C in . -o site/game.lpak --sign "$KEYS/ours.key"; lpak publish site --sign "$KEYS/ours.key"',
  );
  const index = Number(visit.sh("od -An -tu8 -j72 -N8 site/game.lpak"));
  // The worst case: it lies across two of the signature's blocks.
  const name = names[names.findIndex((_, number) => number > 2000 && (index + number * 50_000) % 65536 > 40_000)];

  for (const source of ["site/game.lpak", "site/"]) {
    for (const options of [{}, { trust: ourKey }]) {
      const label = `${source}${"trust" in options ? " with a trusted key" : ""}`;
      await t.test(`one 50 KB file costs the index and under 300 KB: ${label}`, async (t) => {
        const { page } = await Visit.start(t);
        const player = new Visit(page, visit.name);
        await player.open(source, options);
        await player.expectFiles("in", name);
        const indexes = index + (source === "site/" ? visit.folder.read("site/lpak-index.json").length : 0);
        const { bytes, urls } = await nginx.takeLog();
        t.diagnostic(`${indexes} bytes of index, and ${bytes - indexes} more, in ${urls.length} requests`);
        assert.ok(bytes - indexes < 300_000);
      });
    }
  }

  await t.test("a thousand reads of 50 MB share a few requests", async (t) => {
    await visit.open("site/game.lpak");
    await nginx.takeLog();
    await visit.expectFiles("in", ...names.slice(1000, 2000).reverse());
    const { bytes, urls } = await nginx.takeLog();
    t.diagnostic(`${bytes} bytes in ${urls.length} requests`);
    assert.ok(urls.length <= 7 && bytes < 50_200_000);
  });
});
