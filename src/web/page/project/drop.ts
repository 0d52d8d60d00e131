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
  const isRootAmong = (tabs: Tab[]) => (tab: Tab) => {
    const named = quotedPaths(tabs);
    return isSpecName(tab.name) && !named.has(placed(tab, named).name);
  };
  const root = dropped.find(isRootAmong([...project.tabs, ...dropped]));
  if (root) {
    // Data that was dropped before its spec comes along.
    const early = project.tabs.filter((tab) => tab.bytes && !isSpecName(tab.name));
    const rest = dropped.filter((tab) => tab !== root);
    return withFiles(withFiles(newProject([root]), early), rest);
  }
  return withFiles(project, dropped);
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
  const kept = withoutTabs(project, givesWay);
  const [spec] = kept.tabs;
  const others = added.filter((tab) => tab.name !== spec.name);
  return {
    ...kept,
    tabs: [added.find((tab) => tab.name === spec.name) ?? spec, ...kept.tabs.slice(1), ...others],
  };
}
