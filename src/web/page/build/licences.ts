// The licences of all that is in the page. They ask to be kept with every copy.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

interface Package {
  name: string;
  folder: string;
  license: string;
}

/** The npm packages that these bundled files belong to. */
export function npmPackages(files: string[]): Package[] {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const manifest = (folder: string) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return Array.from(folders, (folder) => ({ ...manifest(folder), folder }));
}

/** socc, and the crates that are linked into the module. */
export function crates(): (Package & { version: string })[] {
  const cargo = (words: string) =>
    execFileSync("cargo", words.split(" "), { encoding: "utf8", maxBuffer: 1 << 26 });
  const [build, target] = ["--locked --no-default-features --features web", "wasm32-unknown-unknown"];
  const linked = cargo(`tree ${build} --target ${target} --edges normal,no-proc-macro --prefix none`).split(
    "\n",
  );
  const { packages } = JSON.parse(cargo(`metadata ${build} --filter-platform ${target} --format-version 1`));
  return (packages as (Package & { version: string; manifest_path: string })[])
    .filter(({ name, version }) =>
      linked.some((line) => line.split(" ", 2).join(" ") === `${name} v${version}`),
    )
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }));
}

/** Each text once, under the names of the packages that have it. */
export function licences(packages: Package[]): string {
  const owners = new Map<string, Set<string>>();
  for (const { name, folder, license } of packages.toSorted((a, b) => a.name.localeCompare(b.name, "en"))) {
    const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
    const all = entries.map(({ name }) => name).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
    // Where there is a choice, the shorter licence will do.
    const mayChoose = !license.includes("AND") && all.some((file) => /mit/i.test(file));
    const files = all.filter((file) => !(mayChoose && /apache/i.test(file))).sort();
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
    for (const text of texts.length > 0 ? texts : [license]) {
      owners.set(text, (owners.get(text) ?? new Set()).add(name));
    }
  }
  return Array.from(owners, ([text, names]) => `=== ${[...names].join(", ")}\n\n${text}`).join("\n\n");
}
