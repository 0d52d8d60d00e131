// Puts the module, the scripts, the styles and the examples into one HTML file: main.ts MODULE PAGE.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { examples } from "./examples";
import { crates, licences, npmPackages } from "./licences";

const [module, page] = process.argv.slice(2);
if (!module || !page) throw new Error("name the module and the page to write");

const bundled: string[] = [];

async function bundle(entry: string, define: Record<string, string> = {}): Promise<string> {
  const options = { bundle: true, minify: true, target: "es2023", legalComments: "none" } as const;
  const built = await build({ ...options, entryPoints: [entry], define, write: false, metafile: true });
  bundled.push(...Object.keys(built.metafile.inputs));
  return built.outputFiles.map((file) => file.text).join("");
}

const script = await bundle("main.tsx", {
  WORKER_SCRIPT: JSON.stringify(await bundle("engine/worker.ts")),
  EXAMPLES: JSON.stringify(examples),
});
const linked = crates();
const parts: Record<string, string | undefined> = {
  script,
  hash: `sha256-${createHash("sha256").update(script).digest("base64")}`,
  style: await bundle("style/main.css"),
  engine: gzipSync(readFileSync(module), { level: 9 }).toString("base64"),
  version: linked.find(({ name }) => name === "socc")?.version,
  licences: licences([...linked, ...npmPackages(bundled)])
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;"),
};

const html = readFileSync("index.html", "utf8").replace(/\{\{(\w+)\}\}/g, (_, name: string) => {
  const part = parts[name];
  if (part === undefined) throw new Error(`index.html asks for ${name}, which is missing`);
  return part;
});
mkdirSync(dirname(page), { recursive: true });
writeFileSync(page, html);
console.log(page);
