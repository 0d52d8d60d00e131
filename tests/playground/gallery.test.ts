// The page says what the command says.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { examples } from "../../src/web/page/build/examples";
import type { Page } from "../../src/web/page/build/playwright";
import * as the from "./support";

const TONES = { 0: /holds|value/, 1: /fails/, 3: /unknown/ } as Record<number, RegExp>;

async function assertTone(page: Page, title: string, exitCode: number | null) {
  const tone = await page.locator(".overview li", { hasText: title }).getAttribute("class");
  assert.match(tone ?? "", TONES[exitCode ?? -1] ?? /the command failed/);
}

test("every example gives the command's answers, audit and policies", async (t) => {
  const page = await the.open(t);
  assert.deepEqual(await the.overview(page), ["Checks: 2 fail, 2 hold", "Audit: no log"]);
  for (const { id, project } of examples) {
    await t.test(id, async (t) => {
      const folder = the.folderOf(
        t,
        Object.fromEntries(project.tabs.map((tab) => [tab.name, tab.text ?? ""])),
      );
      const [{ name: spec }, log] = project.tabs;
      await the.choose(page, id);
      const checked = the.socc(folder, "check", spec);
      assert.equal(await the.answers(page), checked.stdout);
      assert.ok(checked.stdout || log, checked.stderr);
      if (checked.stdout) await assertTone(page, "Checks", checked.status);
      const policies = page.getByRole("region", { name: "Policies" }).locator("pre");
      assert.equal((await policies.allTextContents()).join(), the.socc(folder, "negotiate", spec).stdout);
      if (!log) return;
      const audit = the.socc(
        folder,
        "monitor",
        spec,
        log.name,
        ...(project.until ? ["--until", project.until] : []),
      );
      assert.deepEqual(await the.findings(page), the.findingsOf(audit.stdout));
      const summary = await the.results(page).locator("details pre").textContent();
      assert.equal(summary, audit.stdout.slice(audit.stdout.search(/^after /m)));
      await assertTone(page, "Audit", audit.status);
    });
  }

  await t.test("the report and the generated files are the command's", async (t) => {
    const folder = the.folderOf(t, { "boss.spec": examples[0]?.project.tabs[0].text ?? "" });
    await the.choose(page, "repair");
    await the.showTab(page, "Report");
    const frame = page.getByTitle("Report");
    assert.equal(
      await frame.getAttribute("srcdoc"),
      the.socc(folder, "report", "boss.spec", "-o", "-").stdout,
    );
    assert.equal(await frame.getAttribute("sandbox"), "");
    await frame.contentFrame().locator("svg:visible").first().waitFor();

    await the.showTab(page, "Generated files");
    the.socc(folder, "compile", "boss.spec", "--target", "all", "-o", "out");
    const list = page.getByLabel("Generated file", { exact: true });
    const names = await list.locator("option").allTextContents();
    assert.deepEqual(names.toSorted(), readdirSync(join(folder, "out")).sort());
    for (const name of ["boss.prism", "boss.told.smt2", "boss.monitor.json"]) {
      await list.selectOption(name);
      const [download] = await Promise.all([page.waitForEvent("download"), the.press(page, "Download")]);
      assert.equal(download.suggestedFilename(), name);
      assert.equal(
        readFileSync(await download.path(), "utf8"),
        readFileSync(join(folder, "out", name), "utf8"),
      );
    }
    await the.showTab(page, "Answers");
  });

  await t.test("a repair can be added to the spec", async () => {
    await the.press(page, "Add to the spec");
    await the.settled(page);
    assert.match(await the.editor(page).innerText(), /mute mirror;/);
    assert.match(await the.answers(page), /^gripe.leak: holds/);
    page.once("dialog", (dialog) => dialog.accept());
    await the.press(page, "Restore");
    await the.settled(page);
    assert.doesNotMatch(await the.editor(page).innerText(), /mute/);
    assert.match(await the.answers(page), /^gripe.leak: fails/);
  });

  await t.test("a slider sets a probability, until its declaration is edited", async () => {
    await the.choose(page, "reposts");
    await page.getByLabel("Slider for p").fill("0.5");
    await the.settled(page);
    assert.match(await the.answers(page), /^leak: 0.75 = 3\/4/);
    await the.write(page, the.fixture("leak3_reposts.spec").replace("p = 0.1", "p = 0.2"));
    await the.settled(page);
    assert.match(await the.answers(page), /^leak: 0.36 = 9\/25/);
  });

  await t.test("3,000 diners stay anonymous", async () => {
    await the.choose(page, "dining");
    await page.getByLabel("N", { exact: true }).fill("3000");
    await the.settled(page);
    assert.match(await the.answers(page), /^alpha1: holds.*\nalpha2: holds.*\nalpha3: fails.*\n.*paid\[5\]/);
  });

  await t.test("sampled figures and wide integers are the command's", async (t) => {
    const links = Array.from({ length: 2000 }, (_, at) => `n${at % 200} n${(at * at + (at >> 3)) % 199}\n`);
    const folder = await the.drop(t, page, {
      "links.txt": links.join(""),
      "wide.spec": `network n from "links.txt" undirected; message m; post m from n0 to n0@n;
        rules for agents - n0 { when received m { chance 0.3: send m to self@n; } }
        check reach: P>=0.9 [ F n77 received m ];
        var b: bool ~ chance 0.5; var y: 0..1099511627776;
        program p { if b { y := 1099511627776; } else { y := 5; } }
        check mean_y: after p: mean(y);`,
    });
    const { stdout } = the.socc(folder, "check", "wide.spec");
    assert.match(stdout, /\(sample\)[\s\S]*mean_y: 5/);
    assert.equal(await the.answers(page), stdout);
  });
});
