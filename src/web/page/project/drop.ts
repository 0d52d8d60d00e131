// What becomes of dropped files.

import { listed } from "../parts/words";
import { editableText } from "./decode";
import { isExample } from "./examples";
import {
  isMissing,
  isSpecName,
  logsOf,
  namedFiles,
  newProject,
  type Project,
  roles,
  sourceTabs,
  type Tab,
} from "./project";

type Ask = (question: string) => boolean;

export async function droppedTab(file: File): Promise<Tab> {
  return { name: file.name, bytes: file, text: await editableText(file), origin: "dropped" };
}

/**
 * The open project with the files, or a new project for each spec that nothing includes.
 * So no edit is lost to a spec, and none goes unchecked.
 */
export function withDropped(open: Project, dropped: Tab[], ask: Ask): Project[] {
  const pool = [...dropped, ...open.tabs.filter((tab) => !isExample(tab))];
  const specs = dropped.filter((tab) => isSpecName(tab.name));
  const wanted = gathered(open.tabs[0], pool);
  if (specs.every((spec) => wanted.has(spec))) return [withFiles(open, dropped, wanted, ask)];

  const parts = new Map(specs.map((spec) => [spec, gathered(spec, pool)]));
  // Specs that include each other have no first one.
  const roots = [...parts].filter(([spec, own]) =>
    [...parts].every(([other, its]) => !its.has(spec) || own.has(other)),
  );
  const isLoose = (tab: Tab) => roots.every(([, own]) => !own.has(tab));
  const logs = dropped.filter((tab) => !specs.includes(tab) && isLoose(tab));
  const carried = carriedAlong(open, logs, ask).filter(isLoose);
  // The question about a name is put once, however many specs there are.
  const shared = withFiles(newProject([{ name: "" }, ...carried]), logs, new Map(), ask).tabs.slice(1);
  return roots.map(([spec, own]) => {
    const named = [...own].slice(1).map(([tab, name]) => ({ ...tab, name }));
    const tabs: Project["tabs"] = [spec, ...named];
    for (const tab of shared) tabs.push({ ...tab, name: freeName(tab.name, tabs) });
    return { ...newProject(tabs), sources: open.sources, unproven: open.unproven };
  });
}

/** The spec and the files of the pool that it names, through any includes, each with the name it gets. */
function gathered(spec: Tab, pool: Tab[]): Map<Tab, string> {
  const found = new Map([[spec, spec.name]]);
  for (let size = 0; size < found.size; ) {
    size = found.size;
    const paths = [...namedFiles(Array.from(found, ([tab, name]) => ({ ...tab, name }))).keys()];
    for (const tab of pool) {
      // A browser gives a file's name without its folder. If the spec names it in one folder, it goes there.
      const [inFolder, another] = paths.filter((path) => path.endsWith(`/${tab.name}`));
      const name = paths.includes(tab.name) ? tab.name : !another && inFolder;
      if (name && !found.has(tab) && ![...found.values()].includes(name)) found.set(tab, name);
    }
  }
  return found;
}

const losesNothing = (old: Tab, file: Tab) =>
  isMissing(old) || isExample(old) || (old.text !== undefined && old.text === file.text);

/** The logs and waivers that go to a new spec. If it brings logs, only the user knows whether these belong. */
function carriedAlong({ tabs }: Project, brought: Tab[], ask: Ask): Tab[] {
  const roleOf = roles(tabs);
  const all = tabs.filter((tab) => roleOf(tab) !== "named" && !isExample(tab));
  if (brought.length === 0) return all;
  const isBrought = (old: Tab) => brought.some((tab) => tab.name === old.name && losesNothing(old, tab));
  const names = logsOf(tabs).flatMap((tab) => (all.includes(tab) && !isBrought(tab) ? tab.name : []));
  const question = `Audit the earlier ${listed(names)} too? Cancel audits only what you have just dropped.`;
  return names.length > 0 && ask(question) ? all : [];
}

/** A number as a folder leaves the name as it is for `log … for` and for the format. */
function freeName(name: string, taken: Tab[]): string {
  let free = name;
  for (let number = 2; taken.some((tab) => tab.name === free); number++) free = `${number}/${name}`;
  return free;
}

function withFiles(project: Project, files: Tab[], places: Map<Tab, string>, ask: Ask): Project {
  const tabs: Project["tabs"] = [...project.tabs];
  const sources = sourceTabs(project);
  const mayReplace = (old: Tab, file: Tab) => {
    if (!project.tabs.includes(old)) return false;
    // A new version of an include or a graph that was not edited here.
    const isUpdate = old.bytes && sources.includes(old);
    return losesNothing(old, file) || isUpdate || ask(`Replace ${old.name}? Cancel keeps both.`);
  };
  const present = () => tabs.filter((tab) => !isMissing(tab));
  for (const file of files) {
    const wished = places.get(file) ?? file.name;
    const rival = tabs.find((tab) => tab.name === wished);
    const name = !rival || mayReplace(rival, file) ? wished : freeName(file.name, present());
    const at = tabs.findIndex((tab) => tab.name === name);
    tabs[at < 0 ? tabs.length : at] = { ...file, name, role: tabs[at]?.role };
  }
  return { ...project, tabs };
}
