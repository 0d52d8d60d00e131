// No change to the files gives a pass that they have not earned.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import * as the from "./support";

const SPEC = "prop request(user), erase(user); monitor erasure { each request(?u): F<=30d erase(?u); }";
const LATE = "time,event,user\n2026-01-02,request,ann\n2026-03-10,erase,ann\n";
const CLEAN = "time,event,user\n2026-04-02,request,bo\n2026-04-10,erase,bo\n";

test("changes", async (t) => {
  const page = await the.open(t);
  const until = page.getByLabel("The log is complete");
  const isViolated = async () => assert.deepEqual(await the.overview(page), ["Audit: 1 violation"]);
  const accept = () => page.once("dialog", (dialog) => dialog.accept());

  await t.test("a change of role can be restored", async () => {
    await the.choose(page, "audit");
    await the.showTab(page, "gdpr.csv");
    await page.getByLabel("This is").selectOption("waivers");
    accept();
    await the.press(page, "Restore");
    await the.showTab(page, "gdpr.csv");
    assert.equal(await page.getByLabel("This is").inputValue(), "log");
  });

  await t.test("a rewritten or a new log is not known to be complete", async () => {
    assert.equal(await until.inputValue(), "end");
    await the.write(page, CLEAN);
    assert.equal(await until.inputValue(), "");
    await page.keyboard.press("ControlOrMeta+z");
    await until.selectOption("end");
    await the.newTab(page, "jan.csv");
    assert.equal(await until.inputValue(), "");
  });

  await t.test("an example's log gives way to a typed one, even after an edit was undone", async () => {
    await the.write(page, LATE);
    assert.deepEqual(await the.tabs(page), ["gdpr.spec", "jan.csv"]);
    await the.settled(page);
  });

  await t.test("earlier logs come along with a spec, typed or dropped", async () => {
    accept();
    await the.drop(t, page, { "e.spec": SPEC, "apr.csv": CLEAN });
    await isViolated();
    await the.drop(t, page, { "e.spec": `${SPEC} log app for "apr.csv" { user = user; }` });
    assert.deepEqual(await the.tabs(page), ["e.spec", "jan.csv", "apr.csv"]);
  });

  await t.test("a log that a block names is a log", async () => {
    assert.equal(
      await page.getByRole("heading", { name: "Audit of" }).textContent(),
      "Audit of jan.csv and apr.csv",
    );
  });

  await t.test("a typed or dropped log is replaced only if the user says so", async () => {
    await the.drop(t, page, { "e.spec": SPEC });
    await the.drop(t, page, { "jan.csv": CLEAN, "apr.csv": LATE.replaceAll("ann", "cy") });
    assert.deepEqual(await the.tabs(page), ["e.spec", "jan.csv", "apr.csv", "2/jan.csv", "2/apr.csv"]);
    accept();
    await the.drop(t, page, { "jan.csv": CLEAN });
    await isViolated();
  });

  await t.test("after a reload, each log stays missing until it is dropped", async () => {
    await the.drop(t, page, { "e.spec": SPEC, "audit.csv": LATE });
    await the.drop(t, page, { "audit.csv": CLEAN });
    await isViolated();
    await the.reload(page);
    await the.drop(t, page, { "audit.csv": CLEAN });
    assert.deepEqual(await the.overview(page), ["Audit: error"]);
    await the.drop(t, page, { "audit.csv": LATE });
    await isViolated();
  });
});

test("specs and constants", async (t) => {
  const page = await the.open(t);
  const field = page.getByLabel("N", { exact: true });
  const overrides = () => page.locator(".overrides code").allInnerTexts();
  const main = 'include "k.spec"; var x: 0..9; init x <= N; check small: x < 5;';
  const declaring = (value: number) => `const N =\n  ${value};\n// const N = 1;\n`;

  await t.test("each spec that nothing includes gets an entry", async () => {
    await the.drop(t, page, {
      "k.spec": declaring(2),
      "a.spec": main,
      "b.spec": "var x: bool; check no: x;",
    });
    assert.deepEqual(await the.tabs(page), ["a.spec", "k.spec"]);
    assert.deepEqual(await page.locator('[label="Your specs"] option').allTextContents(), [
      "a.spec",
      "b.spec",
    ]);
  });

  await t.test("a bad value names its field, and a value is plain to see and to undo", async () => {
    await field.fill("5%");
    await the.settled(page);
    assert.match(await the.results(page).innerText(), /in the field for N/);
    assert.deepEqual(await overrides(), ["N = 5%"]);
    await the.press(page, "Reset all");
    assert.equal(await field.inputValue(), "2");
  });

  await t.test("a value gives way when its declaration is dropped anew or edited", async () => {
    await field.fill("3");
    await the.settled(page);
    await the.drop(t, page, { "k.spec": declaring(8) });
    assert.deepEqual(await the.overview(page), ["Checks: 1 fails"]);
    await field.fill("3");
    await the.showTab(page, "k.spec");
    await the.write(page, `${declaring(8)}// const N = 7;`);
    assert.deepEqual(await overrides(), ["N = 3"]);
    await the.write(page, declaring(9));
    assert.deepEqual(await overrides(), []);
    await the.settled(page);
  });

  await t.test("an edited include comes along with a spec", async () => {
    await the.drop(t, page, { "c.spec": main });
    assert.equal(await field.inputValue(), "9");
  });

  await t.test("a spec that is no longer included is shown as not checked", async () => {
    await the.write(page, "check fine: true;");
    await the.settled(page);
    assert.match(await page.locator(".overview .unknown").innerText(), /^Not checked: k.spec/);
  });

  await t.test("a duration has a plain text field", async () => {
    const link = { files: [["d.spec", "const keep = 7d;"]], constants: [["keep", "1month"]] };
    await page.goto(`${the.address}#spec=${gzipSync(JSON.stringify(link)).toString("base64url")}`);
    assert.equal(await page.getByRole("textbox", { name: "keep" }).inputValue(), "1month");
    assert.equal(await page.getByRole("slider").count(), 0);
  });
});
