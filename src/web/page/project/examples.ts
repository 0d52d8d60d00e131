// The examples as the build has put them into the page.

import type { Example } from "./gallery";
import type { Tab } from "./project";

declare const EXAMPLES: [Example, ...Example[]];
export const examples = EXAMPLES;

/** An example's file is the user's own for as long as its text differs. */
export function isExample({ origin, text }: Tab): boolean {
  return origin === "example" && examples.some(({ project }) => project.tabs.some((it) => it.text === text));
}
