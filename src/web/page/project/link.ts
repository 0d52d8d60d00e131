// A spec in the fragment of an address, which a browser sends to no server.

import { fromBase64, gunzip, gzip, head, toBase64 } from "../parts/bytes";
import { isSpecName, newProject, type Project, plainPath, sourceTabs, type Tab } from "./project";

export const FRAGMENT = "#spec=";
/** Includes and graphs go along while the fragment stays below this. */
const LONGEST_WITH_FILES = 32_000;
/** Anyone can write a link, and no link may be too much for the page to draw. */
const LARGEST_UNPACKED = 4 << 20;
const MOST_PAIRS = 1000;

type Pairs = [string, string][];

export interface Link {
  address: string;
  carried: string[];
  leftOut: string[];
}

/** A tab is a new object after each change, so this holds only the very texts that a spec has loaded with. */
const read = new WeakSet<Tab>();

export function noteRead(tabs: Tab[]): void {
  for (const tab of tabs) read.add(tab);
}

/** The checksum of gzip shows a link that was cut or changed. */
async function fragment(tabs: Tab[], constants: Pairs): Promise<string> {
  const packed = await gzip(JSON.stringify({ files: tabs.map((tab) => [tab.name, tab.text]), constants }));
  return FRAGMENT + toBase64(packed).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function linkTo(project: Project): Promise<Link> {
  const [spec] = project.tabs;
  const carried = [spec];
  // Under a graph's name there may be a log, until the spec has loaded with it.
  const wanted = sourceTabs(project).filter((tab) => tab !== spec && (isSpecName(tab.name) || read.has(tab)));
  const includesFirst = wanted.toSorted((a, b) => Number(isSpecName(b.name)) - Number(isSpecName(a.name)));
  for (const tab of includesFirst.filter((tab) => tab.text !== undefined)) {
    if ((await fragment([...carried, tab], project.constants)).length <= LONGEST_WITH_FILES)
      carried.push(tab);
  }
  return {
    address: location.href.split("#")[0] + (await fragment(carried, project.constants)),
    carried: carried.map((tab) => tab.name),
    leftOut: project.tabs.filter((tab) => !carried.includes(tab)).map((tab) => tab.name),
  };
}

function isPairs(value: unknown): value is Pairs {
  const isPair = (each: unknown) =>
    Array.isArray(each) && each.length === 2 && each.every((part) => typeof part === "string");
  return Array.isArray(value) && value.length <= MOST_PAIRS && value.every(isPair);
}

/** Nothing if the link is broken. */
export async function fromLink(hash: string): Promise<Project | undefined> {
  try {
    const packed = fromBase64(hash.slice(FRAGMENT.length).replaceAll("-", "+").replaceAll("_", "/"));
    const unpacked = await head(gunzip(new Blob([packed]).stream()), LARGEST_UNPACKED);
    const { files, constants } = JSON.parse(await unpacked.text());
    if (!isPairs(files) || !isPairs(constants)) return undefined;
    const texts = new Map(files.map(([name, text]) => [plainPath(name), text.replace(/\r\n?/g, "\n")]));
    const [spec, ...others] = Array.from(texts, ([name, text]): Tab => ({ name, text, role: "named" }));
    return spec && { ...newProject([spec, ...others]), constants };
  } catch {
    return undefined;
  }
}
