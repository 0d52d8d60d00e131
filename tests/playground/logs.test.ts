// Dropped logs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import * as the from "./support";

const SPEC = "prop open(user), pay(user); monitor paid { each open(?u): O pay(?u); }";
const LOG = "event;user\r\npay;Zoë\r\nopen;Zoë\r\nopen;René\r\n";

test("logs", async (t) => {
  const page = await the.open(t);
  const currentLine = () => page.locator("#source .cm-activeLine").textContent();

  await t.test("a log takes the place of the example's, and a doubt is no pass", async (t) => {
    await the.choose(page, "audit");
    const log = "time,event,user,purpose,doc,to\n2020-01-01 09:00:00,request,ann,,d1,\n";
    const folder = await the.drop(t, page, { "mine.csv": log });
    assert.equal(await page.getByRole("tab", { name: "gdpr.csv" }).count(), 0);
    const spec = `${the.folderOf(t, { "a.spec": the.fixture("gdpr.spec") })}/a.spec`;
    assert.equal(the.socc(folder, "monitor", spec, "mine.csv").status, 3);
    assert.equal(await page.locator(".overview .unknown").innerText(), "Audit: in doubt, 1 pending");
    assert.match(await the.results(page).innerText(), /doubt W0513/);
    await page.getByLabel("The log is complete").selectOption("now");
    await the.settled(page);
    assert.deepEqual(await the.overview(page), ["Audit: 1 violation"]);
  });

  const encodings: the.Files = {
    "utf8.csv": LOG,
    "utf16.csv": Buffer.from(`\ufeff${LOG}`, "utf16le"),
    "windows.csv": Buffer.from(LOG, "latin1"),
    "packed.csv.gz": gzipSync(LOG),
  };
  for (const [name, bytes] of Object.entries(encodings)) {
    await t.test(`${name} gives the command's findings, which lead to their lines`, async (t) => {
      const folder = await the.drop(t, page, { "paid.spec": SPEC, [name]: bytes });
      const expected = the.findingsOf(the.socc(folder, "monitor", "paid.spec", name).stdout);
      assert.match(expected.join(), /René/);
      assert.deepEqual(await the.findings(page), expected);
      await the.press(page, `${name}:4`);
      assert.equal(await currentLine(), "open;René");
    });
  }

  await t.test("a finding leads to the end of a large log, of which only a part is shown", async (t) => {
    const log = `event,user\n${"pay,ann\nopen,ann\n".repeat(150_000)}open,bob\n`;
    await the.drop(t, page, { "paid.spec": SPEC, "large.csv": log });
    assert.deepEqual(await the.overview(page), ["Audit: 1 violation"]);
    await the.press(page, "large.csv:300002");
    assert.equal(await currentLine(), "open,bob");
    await page.locator("#source .cm-lineNumbers").getByText("300002").waitFor();
  });

  await t.test("a typed tab can hold waivers, and a spec's tests run", async (t) => {
    const [late, spec] = [the.fixture("audit/late.csv"), the.fixture("audit/gdpr.spec")];
    await the.drop(t, page, { "erasure.spec": spec, "late.csv": late, "march.csv": late });
    await page.getByLabel("The log is complete").selectOption("end");
    await the.settled(page);
    assert.match((await the.overview(page)).join(), /^Tests: passed,Audit: 1 violation/);
    page.once("dialog", (dialog) => dialog.accept("waivers.csv"));
    await the.press(page, "New tab");
    await page.getByLabel("This is").selectOption("waivers");
    await the.write(page, "monitor,key,until,reason\nerasure,ann,2999-01-01,legal hold\n");
    await page.getByLabel("The log is complete").selectOption("end");
    await the.settled(page);
    assert.match((await the.overview(page)).join(), /^Tests: passed,Audit: no violation found/);
    assert.match((await the.findings(page)).join(), /waived: legal hold/);
  });

  await t.test("Parquet is refused by name", async (t) => {
    await the.drop(t, page, { "paid.spec": SPEC, "events.parquet": "PAR1\x15\0\x15\0\0\0\0\0PAR1" });
    assert.deepEqual(await the.overview(page), ["Audit: error"]);
    assert.match(await the.results(page).innerText(), /Parquet/);
  });

  await t.test("a dropped log is not saved, and the audit does not pass without it", async (t) => {
    await the.drop(t, page, { "paid.spec": SPEC, "secret.csv": "event,user\npay,rumpel\nopen,rumpel\n" });
    assert.deepEqual(await the.overview(page), ["Audit: no violation found"]);
    await the.showTab(page, "secret.csv");
    await the.write(page, "event,user\npay,stiltskin\nopen,stiltskin\n");
    const saved = await page.evaluate(() => JSON.stringify(localStorage));
    assert.match(saved, /monitor paid/);
    assert.doesNotMatch(saved, /rumpel|stiltskin|René/);
    await page.reload();
    await the.settled(page);
    assert.deepEqual(await the.overview(page), ["Audit: error"]);
  });
});
