// Keeps the edits in this browser, with one entry for each project.

import { type Project, privateTabs, type Tab } from "./project";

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

/** Each entry as this window last read or wrote it. */
const seen = new Map<string, string>();

/** Whether another window has saved this project since. */
export function isChangedElsewhere(id: string): boolean {
  const entry = attempt(() => localStorage.getItem(PREFIX + id));
  return typeof entry === "string" && entry !== seen.get(id);
}

/** Tells whether it worked. Of a dropped log or table, only the name is kept. */
export function save(project: Project): boolean {
  const hidden = privateTabs(project);
  const kept = (tab: Tab): Tab => ({
    ...tab,
    bytes: undefined,
    text: hidden.includes(tab) ? undefined : tab.text,
  });
  const entry = JSON.stringify({ ...project, tabs: project.tabs.map(kept) });
  const isSaved = attempt(() => [localStorage.setItem(PREFIX + project.id, entry)]) !== undefined;
  if (isSaved) seen.set(project.id, entry);
  return isSaved;
}

export function savedProject(id: string): Project | undefined {
  const entry = attempt(() => localStorage.getItem(PREFIX + id)) ?? "";
  seen.set(id, entry);
  const value = attempt(() => JSON.parse(entry));
  return isProject(value) ? value : undefined;
}

export function savedProjects(): Project[] {
  const keys = (attempt(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(PREFIX));
  return keys.sort().flatMap((key) => savedProject(key.slice(PREFIX.length)) ?? []);
}

function isProject(value: Partial<Project> | null | undefined): value is Project {
  const { id, tabs, constants, sources, unproven } = value ?? {};
  const hasLists = [tabs, constants, sources, unproven].every(Array.isArray);
  return typeof id === "string" && hasLists && typeof tabs?.[0]?.name === "string";
}

export function forget(id: string): void {
  attempt(() => localStorage.removeItem(PREFIX + id));
}

/** A reload opens what this window had open, and a new window what any had open last. */
export function noteLast(id: string): void {
  attempt(() => sessionStorage.setItem(LAST, id));
  attempt(() => localStorage.setItem(LAST, id));
}

export function lastId(): string | undefined {
  return attempt(() => sessionStorage.getItem(LAST) ?? localStorage.getItem(LAST)) ?? undefined;
}
