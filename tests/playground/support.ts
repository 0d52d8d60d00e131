// Opens the built page from `file://` in Chromium, and runs the command for comparison.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import { type BrowserContextOptions, chromium, type Page } from "../../src/web/page/build/playwright";

function setting(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set: run scripts/test-playground`);
}

export const address = pathToFileURL(setting("SOCC_PLAYGROUND")).href;
const browser = await chromium.launch({ executablePath: setting("SOCC_CHROMIUM"), args: ["--disable-gpu"] });
after(() => browser.close());

export type Files = Record<string, string | Buffer>;

export function fixture(path: string): string {
  return readFileSync(new URL(`../../fixtures/${path}`, import.meta.url), "utf8");
}

/** A new folder with these files, which goes when the test ends. */
export function folderOf(test: TestContext, files: Files): string {
  const folder = mkdtempSync(join(tmpdir(), "socc-"));
  test.after(() => rmSync(folder, { recursive: true }));
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
  return folder;
}

/** Like the page, the command finds no solver. */
export function socc(folder: string, ...words: string[]) {
  const ran = spawnSync(setting("SOCC_COMMAND"), words, {
    cwd: folder,
    encoding: "utf8",
    env: { PATH: folder },
  });
  assert.ifError(ran.error);
  return ran;
}

/** The page in a new profile. The test fails if it throws, breaks its own policy or asks for anything. */
export async function open(test: TestContext, at = address, options: BrowserContextOptions = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(60_000);
  const faults: string[] = [];
  context.on("request", (request) => {
    if (!request.url().startsWith("blob:") && !request.url().startsWith(address)) faults.push(request.url());
  });
  context.on("weberror", (event) => faults.push(String(event.error())));
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  const page = await context.newPage();
  await page.goto(at);
  await settled(page);
  return Object.assign(page, { faults });
}

/** Waits until the results are those of the present input, or the run has ended without them. */
export async function settled(page: Page, state: "Up to date" | "Stopped" = "Up to date") {
  await page.getByRole("status").getByText(state, { exact: true }).waitFor({ state: "attached" });
}

export const editor = (page: Page) => page.locator("#source .cm-content");
export const results = (page: Page) => page.locator("#result");
export const overview = (page: Page) => page.locator(".overview li").allInnerTexts();
export const findings = (page: Page) => page.locator(".finding").allTextContents();
export const tabs = (page: Page) => page.locator(".sources [role=tab]").allInnerTexts();
export const saved = (page: Page) => page.evaluate(() => JSON.stringify(localStorage));
export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

export async function choose(page: Page, id: string) {
  await page.getByLabel("Example or spec").selectOption(id);
  await settled(page);
}

export async function showTab(page: Page, name: string) {
  await page.getByRole("tab", { name, exact: true }).click();
  await settled(page);
}

/** Replaces the text in the editor, as pasting does. */
export async function write(page: Page, text: string) {
  await editor(page).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export async function newTab(page: Page, name: string) {
  page.once("dialog", (dialog) => dialog.accept(name));
  await press(page, "New tab");
}

export async function reload(page: Page) {
  await page.reload();
  await settled(page);
}

/** Drags real files onto the editor, and waits for the results. */
export async function drop(test: TestContext, page: Page, files: Files) {
  const [folder, names] = [folderOf(test, files), Object.keys(files)];
  const data = { items: [], files: names.map((name) => join(folder, name)), dragOperationsMask: 1 };
  const { x, y } = (await page.locator("#source").boundingBox()) ?? assert.fail("the editor is hidden");
  const session = await page.context().newCDPSession(page);
  // A drop may leave the names of the tabs as they were, but it always starts a run.
  const run = await page.evaluateHandle(() => ({
    started: new Promise<void>((resolve) => {
      const observer = new MutationObserver(() => {
        if (document.querySelector(".state")?.textContent === "Up to date") return;
        observer.disconnect();
        resolve();
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    }),
  }));
  for (const type of ["dragEnter", "dragOver", "drop"] as const) {
    await session.send("Input.dispatchDragEvent", { type, x: x + 100, y: y + 100, data });
  }
  await run.evaluate(({ started }) => started);
  await settled(page);
  return folder;
}

/** The rows of answers, put back into the form in which `socc check` prints them. */
export async function answers(page: Page): Promise<string> {
  const rows = await page
    .locator("[data-verdict]")
    .evaluateAll((rows) =>
      rows.map((row) =>
        [".title b", ".badge", ".figure", ".engine", ".details"].map(
          (part) => row.querySelector(part)?.textContent,
        ),
      ),
    );
  const printed = rows.map(([name, verdict, figure, engine, details]) => {
    const result = [verdict !== "value" && verdict, figure].filter(Boolean).join(", ");
    return `${name}: ${result} (${engine})\n${details ? `${details.replace(/^/gm, "    ")}\n` : ""}`;
  });
  return printed.join("");
}

/** The violations and pending cases among the lines of `socc monitor`. */
export function findingsOf(printed: string): string[] {
  return printed.split("\n").filter((line) => / is (violated|pending|false \(violation\))/.test(line));
}
