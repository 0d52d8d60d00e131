// A spec with its files and settings, and the part that each file plays.

import type { Input } from "../engine/messages";
import { type Scan, scan, type Use } from "./scan";

/** A `named` file is read only where the spec names it. */
export type Role = "named" | "log" | "waivers";

/** A tab with neither text nor bytes stands for a file that was not kept. */
export interface Tab {
  name: string;
  /** Absent if the file is packed, binary or too large to edit. */
  text?: string;
  /** As they were dropped. socc gets these until the text is edited. */
  bytes?: Blob;
  /** Where it came from, unless it was typed. */
  origin?: "dropped" | "example";
  /** The user's choice, in place of the guess of `roleOf`. */
  role?: Role;
}

export interface Project {
  id: string;
  /** The first is the spec. */
  tabs: [Tab, ...Tab[]];
  /** The values that override the spec's own. */
  constants: [string, string][];
  /** As for `--until`, or empty. */
  until: string;
  /** The names under which the spec has had a dropped graph, or another file that it loads with. */
  sources: string[];
  /** Those of them that have gone to another file since, with which the spec has yet to load. */
  unproven: string[];
}

export function newProject(tabs: Project["tabs"]): Project {
  const id = `own-${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 8)}`;
  return { id, tabs, constants: [], until: "", sources: [], unproven: [] };
}

export const isSpecName = (name: string) => name.endsWith(".spec");
export const isMissing = (tab: Tab) => tab.text === undefined && !tab.bytes;

/** A path without its `.` and `..`, as a tab is named. */
export function plainPath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "." && (part !== "" || parts.length === 0)) parts.push(part);
  }
  return parts.join("/");
}

const scans = new WeakMap<Tab, Scan>();

function scanOf(tab: Tab): Scan {
  const found = scans.get(tab) ?? scan(tab.text ?? "");
  scans.set(tab, found);
  return found;
}

function filesOf(spec: Tab): Scan["files"] {
  const folder = spec.name.slice(0, spec.name.lastIndexOf("/") + 1);
  return scanOf(spec).files.map(([path, use]) => [
    plainPath(path.startsWith("/") ? path : folder + path),
    use,
  ]);
}

/** The spec and all that it includes. */
function specsOf(tabs: Tab[]): Tab[] {
  const specs = new Set(tabs.slice(0, 1));
  for (const spec of specs) {
    const included = new Set(filesOf(spec).flatMap(([path, use]) => (use === "include" ? path : [])));
    for (const tab of tabs) if (included.has(tab.name)) specs.add(tab);
  }
  return [...specs];
}

/** What the spec uses each file for, by its path. */
export function namedFiles(tabs: Tab[]): Map<string, Use> {
  const all = specsOf(tabs).flatMap(filesOf);
  // A graph that is a table too is still a part of the spec.
  return new Map([...all, ...all.filter(([, use]) => use !== "data")]);
}

/** The text of each constant's declarations, by its name. */
export function declarations(tabs: Tab[]): Map<string, string> {
  const found = new Map<string, string>();
  for (const [name, text] of specsOf(tabs).flatMap((spec) => scanOf(spec).constants))
    found.set(name, `${found.get(name) ?? ""}${text};`);
  return found;
}

/** The role of each of these tabs. A file that the spec does not name is taken for a log. */
export function roles(tabs: Tab[]): (tab: Tab) => Role {
  const named = namedFiles(tabs);
  return (tab) =>
    tab.role ?? (tab === tabs[0] || isSpecName(tab.name) || named.has(tab.name) ? "named" : "log");
}

export function logsOf(tabs: Tab[]): Tab[] {
  const roleOf = roles(tabs);
  return tabs.filter((tab) => roleOf(tab) === "log");
}

/** The spec, its includes and its graphs: never a log, nor a table that only an audit reads. */
export function sourceTabs({ tabs }: Project): Tab[] {
  const [named, roleOf] = [namedFiles(tabs), roles(tabs)];
  const isSource = (tab: Tab) => tab === tabs[0] || (named.get(tab.name) ?? "data") !== "data";
  return tabs.filter((tab) => isSource(tab) && roleOf(tab) === "named");
}

/** The dropped files that may hold records of people. A graph is none, even while its line is commented out. */
export function privateTabs({ tabs, sources, unproven }: Project): Tab[] {
  const named = namedFiles(tabs);
  const isSource = ({ name, role = "named" }: Tab) =>
    role === "named" &&
    named.get(name) !== "data" &&
    (isSpecName(name) || (sources.includes(name) && !unproven.includes(name)));
  return tabs.slice(1).filter((tab) => tab.origin === "dropped" && !isSource(tab));
}

/** Notes that the spec has loaded with these files. */
export function withRead(project: Project, read: Tab[]): Project {
  const names = privateTabs(project).flatMap((tab) => (read.includes(tab) ? tab.name : []));
  const sources = [...new Set([...project.sources, ...names])];
  const unproven = project.unproven.filter((name) => !names.includes(name));
  const isSame = sources.length === project.sources.length && unproven.length === project.unproven.length;
  return isSame ? project : { ...project, sources, unproven };
}

export function inputOf({ tabs, constants, until }: Project): Input {
  const roleOf = roles(tabs);
  const having = (role: Role) => tabs.filter((tab) => roleOf(tab) === role).map((tab) => tab.name);
  const present = tabs.filter((tab) => !isMissing(tab));
  return {
    spec: tabs[0].name,
    files: present.map(({ name, bytes, text }) => ({ name, bytes: bytes ?? new Blob([text ?? ""]) })),
    constants,
    // A log that is missing stays listed. Its error keeps a part of the logs from passing for the whole.
    logs: having("log"),
    until: until || null,
    waivers: having("waivers")[0] ?? null,
  };
}

export function withTab(project: Project, name: string, change: Partial<Tab>): Project {
  // An audit has one table of waivers.
  const other = (tab: Tab): Tab =>
    change.role === "waivers" && tab.role === "waivers" ? { ...tab, role: "named" } : tab;
  const tabs = project.tabs.map((tab) => (tab.name === name ? { ...tab, ...change } : other(tab)));
  return { ...project, tabs: tabs as Project["tabs"] };
}

export function withoutTabs(project: Project, goes: (tab: Tab) => boolean): Project {
  const [spec, ...others] = project.tabs;
  return { ...project, tabs: [spec, ...others.filter((tab) => !goes(tab))] };
}

export function withText(project: Project, name: string, text: string): Project {
  return withTab(project, name, { text, bytes: undefined });
}
