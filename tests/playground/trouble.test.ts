// What goes wrong is shown in place, never looks like a pass, and leaves the page working.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as the from "./support";

const FINE = "var x: bool; check fine: x | !x;";
/** The solver would have to rule out every factor of a number of 59 bits. */
const ENDLESS = `${FINE} var a, b: 2..1000000000; check prime: a * b != 576460752303423433;`;

test("errors and crashes", async (t) => {
  const page = await the.open(t);
  const marked = () => page.locator("#source .cm-lintRange-error").allTextContents();
  const recovers = async () => {
    await the.write(page, FINE);
    await the.settled(page);
    assert.equal(await the.answers(page), "fine: holds (builtin)\n");
  };

  await t.test("an error is marked where it is, after any letters", async () => {
    await the.write(page, "agent zoë; /* 🙂 → */ check c: K[zöe] true;");
    await the.settled(page);
    assert.deepEqual(await marked(), ["zöe"]);
    assert.match(await the.results(page).innerText(), /E0106 zöe is not declared/);
    assert.deepEqual(await the.overview(page), []);
    assert.equal(await page.locator(".code-keyword").first().textContent(), "agent");
  });

  await t.test("an error leads into an include with a byte-order mark and CR LF", async (t) => {
    await the.write(page, 'include "parts/more.spec";');
    await the.drop(t, page, {
      "more.spec": "\ufeff// é\r\nagent bob;\r\n/* 🙂 */ check c: K[bbo] true;\r\n",
    });
    await the.press(page, "parts/more.spec:3");
    assert.deepEqual(await marked(), ["bbo"]);
    await the.press(page, "Remove");
  });

  await t.test("an edit fades the old results at once", async () => {
    await recovers();
    const seen = await the.results(page).evaluateHandle((panel) => {
      const classes: string[] = [];
      new MutationObserver(() => classes.push(panel.className)).observe(panel, { attributes: true });
      return classes;
    });
    await page.keyboard.type(" ");
    await the.settled(page);
    const classes = await seen.jsonValue();
    assert.match(classes[0] ?? "", /stale/);
    assert.doesNotMatch(classes.at(-1) ?? "", /stale/);
  });

  await t.test("Stop ends an endless check, and the next one works", async () => {
    await the.write(page, ENDLESS);
    await the.results(page).getByText("waiting").waitFor();
    await page.locator(".overview").getByText("1 holds").waitFor();
    await the.press(page, "Stop");
    await the.settled(page, "Stopped");
    assert.deepEqual(await the.overview(page), ["Checks: 1 not answered, 1 holds"]);
    assert.equal(await page.locator(".overview .holds").count(), 0);
    await recovers();
  });

  await t.test("a spec that is left ends its worker", async () => {
    // Chromium takes a while to end the busy one that was stopped above.
    const closed = Promise.all(page.workers().map((worker) => worker.waitForEvent("close")));
    await the.press(page, "New spec");
    await closed;
    await the.settled(page);
    assert.equal(page.workers().length, 1);
  });

  await t.test("what needs a solver is unknown, and says so", async () => {
    await the.write(page, "var a, b, c: int; check cubes: a * a * a + b * b * b + c * c * c != 33;");
    await the.settled(page);
    assert.match(await the.answers(page), /^cubes: unknown.*\n.*a browser cannot run a solver/);
    assert.equal(await page.locator(".overview li").getAttribute("class"), "unknown");
  });

  const crashes = async (words: RegExp) => {
    await the.settled(page, "Stopped");
    assert.match(await page.getByRole("alert").innerText(), words);
    assert.equal(await page.locator("#result .holds").count(), 0);
    await recovers();
  };
  /** Disturbs the worker's next run. */
  const sabotage = async (script: string) => {
    await page.workers().at(-1)?.evaluate(script);
    await the.write(page, `${FINE} var many[100000]: bool;`);
  };

  await t.test("a stack overflow", async () => {
    await the.write(page, `var x: bool; check c: ${"(".repeat(900)}x${")".repeat(900)};`);
    await crashes(/deeper stack/);
  });

  await t.test("lack of memory", async () => {
    await sabotage(`{
      const { Instance } = WebAssembly;
      WebAssembly.Instance = function (...given) {
        WebAssembly.Instance = Instance;
        const made = new Instance(...given);
        made.exports.memory.grow(32768 - 16 - made.exports.memory.buffer.byteLength / 65536);
        return made;
      };
    }`);
    await crashes(/more memory/);
  });

  await t.test("a panic", async () => {
    await sabotage(`{
      const { stringify } = JSON;
      JSON.stringify = (value, how) => (value?.task ? ((JSON.stringify = stringify), "{}") : stringify(value, how));
    }`);
    await crashes(/fault of its own.*missing field/s);
  });
});
