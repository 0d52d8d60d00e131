// From socc's places to the editor's positions.

import type { Diagnostic as EditorMark } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import type { Diagnostic, Place } from "../engine/messages";
import type { Results } from "../engine/run";
import { plainPath } from "../project/project";

export interface Mark {
  place: Place;
  severity: EditorMark["severity"];
  message: string;
}

function marksOfDiagnostic({ severity, code, message, places, help }: Diagnostic): Mark[] {
  return places.map((place, at) => {
    const main = [`${message} (${code})`, place.label, ...help.map((text) => `help: ${text}`)];
    // The first mark in a spec is a main one, even where a line of a data file comes before it.
    const isMain = places.slice(0, at).every((earlier) => earlier.file !== place.file);
    return {
      place: { ...place, file: plainPath(place.file) },
      severity: isMain && severity !== "note" ? severity : "info",
      message: isMain ? main.filter(Boolean).join("\n") : place.label || message,
    };
  });
}

/** All that a run has to say about the lines of the files. */
export function marksOf({ errors, loaded, answers, monitors, tests, audit }: Results): Mark[] {
  const lists = [loaded?.diagnostics, monitors?.diagnostics, tests?.doubts, audit?.diagnostics];
  const all = [...Object.values(errors), ...lists, ...answers.map((answer) => answer.doubts)];
  const marks = all.flatMap((list) => list ?? []).flatMap(marksOfDiagnostic);
  for (const { place, text } of audit?.violated.first ?? []) {
    if (place) marks.push({ place, severity: "error", message: text });
  }
  return [...new Map(marks.map((mark) => [JSON.stringify(mark), mark])).values()];
}

/**
 * socc counts columns in characters and lengths in bytes of UTF-8, and the editor counts both in UTF-16.
 * Going by the line keeps a byte-order mark and CR LF out of it. The text begins at `firstLine`.
 */
export function rangeOf(
  place: Place,
  text: Text,
  firstLine: number,
): { from: number; to: number } | undefined {
  const number = place.line - firstLine + 1;
  if (number < 1 || number > text.lines) return undefined;
  const line = text.line(number);
  if (typeof place.bytes !== "number") return { from: line.from, to: line.to };
  const before = [...line.text].slice(0, (place.column ?? 1) - 1).join("");
  const from = line.from + before.length;
  const rest = text.sliceString(from, from + place.bytes);
  return { from, to: from + new TextEncoder().encodeInto(rest, new Uint8Array(place.bytes)).read };
}
