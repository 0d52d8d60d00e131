// Keeps the edits in this browser, with one entry for each project.

import { type Project, sourceTabs, type Tab } from "./project";

const PREFIX = "socc.project.";
const LAST = "socc.last";

/** Gives nothing where storage is forbidden, full or damaged. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Tells whether it worked. Of a dropped log or table, only the name is kept. */
export function save(project: Project): boolean {
  const sources = sourceTabs(project);
  const kept = (tab: Tab): Tab => {
    const isPrivate = tab.origin === "dropped" && !sources.includes(tab);
    return { ...tab, bytes: undefined, text: isPrivate ? undefined : tab.text };
  };
  const entry = JSON.stringify({ ...project, tabs: project.tabs.map(kept) });
  return attempt(() => [localStorage.setItem(PREFIX + project.id, entry)]) !== undefined;
}

export function savedProjects(): Project[] {
  const keys = (attempt(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(PREFIX));
  const all = keys.sort().map((key) => attempt(() => JSON.parse(localStorage.getItem(key) ?? "")));
  return all.filter(isProject);
}

function isProject(value: Partial<Project> | null | undefined): value is Project {
  const { id, tabs, constants, sources } = value ?? {};
  const hasLists = [tabs, constants, sources].every(Array.isArray);
  return typeof id === "string" && hasLists && typeof tabs?.[0]?.name === "string";
}

export function forget(id: string): void {
  attempt(() => localStorage.removeItem(PREFIX + id));
}

export function noteLast(id: string): void {
  attempt(() => localStorage.setItem(LAST, id));
}

export function lastId(): string | undefined {
  return attempt(() => localStorage.getItem(LAST)) ?? undefined;
}
