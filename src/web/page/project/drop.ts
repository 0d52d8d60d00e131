// What becomes of dropped files.

import { editableText } from "./decode";
import {
  isMissing,
  isSpecName,
  newProject,
  type Project,
  quotedPaths,
  roles,
  type Tab,
  withoutTabs,
} from "./project";

export async function droppedTab(file: File): Promise<Tab> {
  return { name: file.name, bytes: file, text: await editableText(file), origin: "dropped" };
}

/** A browser gives a file's name without its folder. If the spec names it in one folder, it goes there. */
function placed(tab: Tab, named: Set<string>): Tab {
  const paths = [...named].filter((path) => path.endsWith(`/${tab.name}`));
  return paths[0] && paths.length === 1 && !named.has(tab.name) ? { ...tab, name: paths[0] } : tab;
}

/** A spec that nothing includes starts a project of its own, so no edit is lost to it. */
export function withDropped(project: Project, dropped: Tab[]): Project {
  const named = quotedPaths([...project.tabs, ...dropped]);
  const root = dropped.find((tab) => isSpecName(tab.name) && !named.has(placed(tab, named).name));
  if (!root) return withFiles(project, dropped);
  // Files that were dropped before their spec come along: those that it names, and logs unless it brings some.
  const fresh = withFiles(
    newProject([root]),
    dropped.filter((tab) => tab !== root),
  );
  const [wanted, roleOf] = [quotedPaths(fresh.tabs), roles(project.tabs)];
  const hasLog = fresh.tabs.map(roles(fresh.tabs)).includes("log");
  const comes = (tab: Tab) => {
    const { name } = placed(tab, wanted);
    const isWanted = wanted.has(name) || (!hasLog && roleOf(tab) !== "named");
    return tab.bytes && isWanted && !fresh.tabs.some((other) => other.name === name);
  };
  return withFiles(fresh, project.tabs.filter(comes));
}

function withFiles(project: Project, files: Tab[]): Project {
  const named = quotedPaths([...project.tabs, ...files]);
  const added = files.map((file) => {
    const tab = placed(file, named);
    return { ...tab, role: project.tabs.find((old) => old.name === tab.name)?.role ?? tab.role };
  });
  const roleOf = roles([...project.tabs, ...added]);
  const hasLog = added.some((tab) => roleOf(tab) === "log");
  // Logs are merged, and an example's records must not get among the user's.
  const givesWay = (old: Tab) =>
    added.some((tab) => tab.name === old.name) ||
    (hasLog && roleOf(old) === "log" && (old.origin === "example" || isMissing(old)));
  const [spec, ...kept] = withoutTabs(project, givesWay).tabs;
  const others = added.filter((tab) => tab.name !== spec.name);
  return {
    ...project,
    tabs: [added.find((tab) => tab.name === spec.name) ?? spec, ...kept, ...others],
    // How far the last log was complete says nothing about this one, and might take a doubt away.
    until: hasLog ? "" : project.until,
  };
}
