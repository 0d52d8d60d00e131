// Edits are saved, and dropped logs are not.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as the from "./support";

const SPEC = `network fedi from "follows.csv" follows; message m; post m from ann to ann@fedi;
check safe: P<=0 [ F cy received m ];`;
const GRAPH = "follower,followee\nbob,ann\ncy,bob\n";

test("storage", async (t) => {
  const page = await the.open(t);
  const linked = async () => {
    await the.press(page, "Share");
    return /holds (.*?)\.(?: |$)/.exec(await page.locator(".notice.value p").innerText())?.[1];
  };

  await t.test("a graph and its edits are saved while the spec does not load with it", async () => {
    await the.drop(t, page, { "g.spec": `${SPEC} check oops`, "follows.csv": GRAPH });
    assert.match(await the.saved(page), /cy,bob/);
    await the.write(page, `// ${SPEC}`);
    await the.showTab(page, "follows.csv");
    await the.write(page, `${GRAPH}di,cy\n`);
    assert.match(await the.saved(page), /di,cy/);
  });

  await t.test("a log under a graph's name is neither saved nor shared", async () => {
    await the.showTab(page, "g.spec");
    await the.write(page, SPEC);
    await the.settled(page);
    assert.equal(await linked(), "g.spec and follows.csv");
    page.once("dialog", (dialog) => dialog.accept());
    await the.drop(t, page, { "follows.csv": "time,event,user\n2026-01-01,request,rumpel\n" });
    assert.doesNotMatch(await the.saved(page), /rumpel/);
    assert.match(await page.locator(".hint").innerText(), /but not follows.csv/);
    assert.equal(await linked(), "g.spec");
  });

  await t.test("nor is a graph that has become the log of a test", async () => {
    await the.drop(t, page, { "follows.csv": `${GRAPH}stiltskin,cy\n` });
    assert.match(await the.saved(page), /stiltskin/);
    await the.write(page, 'test t { log "follows.csv" }');
    assert.doesNotMatch(await the.saved(page), /stiltskin/);
    assert.equal(await linked(), "g.spec");
  });

  await t.test("two windows keep their own edits, and each reopens its own", async () => {
    const other = await page.context().newPage();
    await other.goto(the.address);
    await the.settled(other);
    await the.write(page, "// first");
    await other.waitForFunction(() => JSON.stringify(localStorage).includes("// first"));
    await the.write(other, "// second");
    await other.keyboard.type(" window");
    assert.match(await other.getByRole("alert").innerText(), /Both versions are kept/);
    await Promise.all([the.reload(page), the.reload(other)]);
    assert.equal(await the.editor(page).innerText(), "// first");
    assert.equal(await the.editor(other).innerText(), "// second window");
  });
});
