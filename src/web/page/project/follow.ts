// What follows from a change to a project's files, whether they were typed, dropped, renamed or removed.

import { isExample } from "./examples";
import { declarations, logsOf, namedFiles, type Project, type Tab, withoutTabs } from "./project";

export function followed(before: Project, changed: Project): Project {
  if (before.tabs === changed.tabs) return changed;
  const after = withArrivals(before, withoutExampleLogs(changed));
  const [was, is] = [declarations(before.tabs), declarations(after.tabs)];
  return {
    ...after,
    constants: after.constants.filter(([name]) => was.get(name) === is.get(name)),
    // How far other logs were complete says nothing about these, and might take a doubt away.
    until: areSame(logsOf(before.tabs), logsOf(after.tabs)) ? after.until : "",
  };
}

function areSame(these: Tab[], those: Tab[]): boolean {
  const isSame = (tab: Tab, at: number) => tab.text === those[at]?.text && tab.bytes === those[at]?.bytes;
  return these.length === those.length && these.every(isSame);
}

/** Logs are merged, and an example's records must not get among the user's. */
function withoutExampleLogs(project: Project): Project {
  const logs = logsOf(project.tabs);
  const hasOwn = logs.some((tab) => !isExample(tab) && tab.text !== "");
  return hasOwn ? withoutTabs(project, (tab) => logs.includes(tab) && isExample(tab)) : project;
}

/** The first file under a graph's name is taken at the spec's word. A later one may be a log. */
function withArrivals(before: Project, after: Project): Project {
  const named = namedFiles(after.tabs);
  const [sources, unproven] = [new Set(after.sources), new Set(after.unproven)];
  for (const { name, text, bytes, origin } of after.tabs) {
    const old = before.tabs.find((tab) => tab.name === name);
    if (origin !== "dropped" || (old && (!bytes || old.text === text))) continue;
    if (sources.has(name)) unproven.add(name);
    else if (named.get(name) === "source") sources.add(name);
  }
  return { ...after, sources: [...sources], unproven: [...unproven] };
}
