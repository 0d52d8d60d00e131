// Links, saved edits, hostile text, the network and the keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import * as the from "./support";

const MARKUP = "<img src=x onerror=alert(1)>";

test("links", async (t) => {
  const page = await the.open(t);
  await the.drop(t, page, {
    "links.txt": "bob ann\ncy bob\n",
    "more.spec": "const p = 0.1; // é 🙂",
    "staff.csv": "user\ntabled\n",
    "events.csv": "event,user\nread,logged\n",
    "net.spec": `include "more.spec"; network n from "links.txt"; message m; post m from ann to ann@n;
      rules for bob { when received m { chance p: send m to self@n; } }
      check leak: P=? [ F cy received m ];
      table staff(user) from "staff.csv"; prop read(user); monitor known { each read(?u): staff(?u); }`,
  });
  await page.getByLabel("p", { exact: true }).fill("0.25");
  await the.settled(page);
  assert.deepEqual(await the.overview(page), ["Checks: 1 number", "Audit: 1 violation"]);
  assert.match(await the.results(page).innerText(), /Not taken for a log: staff.csv/);
  await the.press(page, "Share");
  const link = await page.getByLabel("Address").inputValue();

  await t.test("a link holds no log and no table", async () => {
    const { files } = JSON.parse(
      gunzipSync(Buffer.from(link.split("#spec=")[1] ?? "", "base64url")).toString(),
    );
    assert.deepEqual(
      files.map(([name]: string[]) => name),
      ["net.spec", "more.spec", "links.txt"],
    );
  });

  const other = await the.open(t, link);
  await t.test("a link restores the spec, its files and its constants", async () => {
    assert.equal(await the.answers(other), "leak: 0.25 = 1/4 (exact)\n");
  });

  await t.test("edits survive a reload, and a link that is opened over them", async () => {
    await the.write(other, 'include "more.spec"; var x: bool; check mine: x;');
    await other.reload();
    await the.settled(other);
    assert.match(await the.answers(other), /^mine: fails/);
    const edited = await other.getByLabel("Example or spec").inputValue();
    await other.goto(link);
    await the.results(other).getByText("0.25 = 1/4").waitFor();
    await the.choose(other, edited);
    assert.match(await the.answers(other), /^mine: fails/);
  });

  await t.test("a link that is cut short says so", async () => {
    await other.goto(link.slice(0, -6));
    assert.match(await other.getByRole("alert").innerText(), /cut short or damaged/);
    assert.match(await the.answers(other), /^mine: fails/);
  });
});

test("on a phone", async (t) => {
  const page = await the.open(t, the.address, { viewport: { width: 340, height: 700 }, colorScheme: "dark" });
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

  await t.test("the keyboard passes through the editor, and moves between tabs", async () => {
    await the.editor(page).focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("End");
    await the.settled(page);
    assert.equal(await page.locator(":focus").innerText(), "Generated files");
    assert.equal(await page.locator(":focus").getAttribute("aria-selected"), "true");
    assert.equal(await overflow(), 0);
    await page.keyboard.press("Home");
  });

  await t.test("markup in a spec, a log or a file's name stays text", async (t) => {
    await the.drop(t, page, {
      [`${MARKUP}.csv`]: `event,user\nread,${MARKUP}\n`,
      "markup.spec": `agent a, \`${MARKUP}\`; message m; post m from a to \`${MARKUP}\`;
        check \`${MARKUP}\`: P=? [ F \`${MARKUP}\` received m ];
        prop read(user); monitor none_reads { each read(?u): ?u == "root"; }`,
    });
    assert.ok((await the.answers(page)).startsWith(`${MARKUP}: 1`));
    assert.ok((await the.findings(page))[0]?.includes(MARKUP));
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await overflow(), 0);
    await the.showTab(page, "Report");
    const report = page.getByTitle("Report").contentFrame();
    await report.getByText(MARKUP).first().waitFor();
    assert.equal(await report.locator("img").count(), 0);
  });

  await t.test("the page's policy refuses a request even to its own file", async () => {
    const refused = await page.evaluate(
      () =>
        new Promise((resolve) => {
          addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
          fetch(location.href).catch(() => {});
        }),
    );
    assert.equal(refused, "connect-src");
    // The browser reports that refusal as an error of the page.
    page.faults.splice(
      0,
      page.faults.length,
      ...page.faults.filter((text) => !/Content Security Policy/.test(text)),
    );
  });

  await t.test("the licences of its packages are in the page", async () => {
    const text = (await page.locator("footer pre").textContent()) ?? "";
    for (const name of ["@codemirror/view", "preact", "regex", "socc"])
      assert.match(text, new RegExp(`^===.* ${name}\\b`, "m"));
  });
});
