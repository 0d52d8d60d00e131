// A spec with its files and settings, and the part that each file plays.

import type { Input } from "../engine/messages";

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
  /** The files that the spec was made of when it last loaded. */
  sources: string[];
}

export function newProject(tabs: Project["tabs"]): Project {
  const id = `own-${Date.now().toString(36)}-${Math.random().toString(36).slice(2, 8)}`;
  return { id, tabs, constants: [], until: "", sources: [] };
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

/** Every text in quotes in the specs, as a path. The names of files are among them. */
export function quotedPaths(tabs: Tab[]): Set<string> {
  const specs = tabs.filter((tab, at) => at === 0 || isSpecName(tab.name));
  const paths = specs.flatMap(({ name, text = "" }) => {
    const folder = name.slice(0, name.lastIndexOf("/") + 1);
    const found = [...text.matchAll(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"((?:[^"\\\n]|\\.){0,4096})"?/g)];
    return found.flatMap(([, path]) => (path ? plainPath(path.startsWith("/") ? path : folder + path) : []));
  });
  return new Set(paths);
}

/** The role of each of these tabs. A file that no spec names is taken for a log. */
export function roles(tabs: Tab[]): (tab: Tab) => Role {
  const named = quotedPaths(tabs);
  return (tab) =>
    tab.role ?? (tab === tabs[0] || isSpecName(tab.name) || named.has(tab.name) ? "named" : "log");
}

/** The spec, its includes and its graphs: never a log, nor a table that only an audit reads. */
export function sourceTabs({ tabs, sources }: Project): Tab[] {
  const roleOf = roles(tabs);
  const isSource = (tab: Tab) => tab === tabs[0] || isSpecName(tab.name) || sources.includes(tab.name);
  return tabs.filter((tab) => isSource(tab) && roleOf(tab) === "named");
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

/** A value that was set in a field gives way when the constant's declaration is edited. */
export function withText(project: Project, name: string, text: string): Project {
  const old = project.tabs.find((tab) => tab.name === name);
  const [before, after] = [declarations(old?.text ?? ""), declarations(text)];
  const constants = project.constants.filter(([name]) => before.get(name) === after.get(name));
  const origin = old?.origin === "dropped" ? old.origin : undefined;
  return { ...withTab(project, name, { text, origin, bytes: undefined }), constants };
}

/** The text of each constant's declaration, by its name. */
export function declarations(text: string): Map<string | undefined, string> {
  const found = text.matchAll(/\bconst\s+([\p{L}\p{N}_]+)[^;\n]*/gu);
  return new Map(Array.from(found, ([whole, name]) => [name, whole]));
}
