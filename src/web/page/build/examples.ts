// Reads the gallery's files.

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { type Example, GALLERY } from "../project/gallery";
import type { Project, Tab } from "../project/project";

function tab(path: string): Tab {
  const text = readFileSync(new URL(`../../../../fixtures/${path}`, import.meta.url), "utf8");
  // These comments are for the test suite, and would give the answers away.
  return { name: basename(path), text: text.replace(/^\/\/ expect .*\n/gm, ""), origin: "example" };
}

export const examples = GALLERY.map((entry): Example => {
  const { id, until = "", files } = entry;
  const [spec, ...logs] = files;
  const tabs: Project["tabs"] = [tab(spec), ...logs.map(tab)];
  return { ...entry, project: { id, tabs, constants: [], until, sources: [], unproven: [] } };
});
