// One line for each question that the spec asks. Only a finished pass is green.

import type { Answer, Status } from "../engine/messages";
import type { Results } from "../engine/run";
import { counted, listed } from "../parts/words";
import { isSpecName, plainPath } from "../project/project";

type Tone = Answer["verdict"] | "idle";
type Line = [tone: Tone, words: string];

export const TONES: Record<Status, Tone> = { done: "holds", failed: "fails", unknown: "unknown" };

function checks({ loaded, answers, checked }: Results): Line | undefined {
  const count = (verdict: Answer["verdict"]) => answers.filter((answer) => answer.verdict === verdict).length;
  const tallies: [number, string, string][] = [
    [count("fails"), "fails", "fail"],
    [count("unknown"), "unknown", "unknown"],
    [(loaded?.checks.length ?? 0) - answers.length, "not answered", "not answered"],
    [count("holds"), "holds", "hold"],
    [count("value"), "number", "numbers"],
  ];
  const words = tallies.filter(([count]) => count > 0).map((tally) => counted(...tally));
  if (words.length === 0) return undefined;
  const tone = checked ? TONES[checked.status] : count("fails") > 0 ? "fails" : "idle";
  return [tone === "holds" && count("holds") === 0 ? "value" : tone, words.join(", ")];
}

function tests({ tests, errors }: Results): Line | undefined {
  if (errors.tests) return ["fails", "error"];
  return (
    tests && [TONES[tests.status], { done: "passed", failed: "failed", unknown: "in doubt" }[tests.status]]
  );
}

function audit({ audit, errors, input, monitors }: Results): Line | undefined {
  if (errors.audit) return ["fails", "error"];
  if (!audit) return input.logs.length > 0 ? ["idle", "not finished"] : monitors && ["idle", "no log"];
  const words = {
    done: "no violation found",
    failed: counted(audit.violations, "violation"),
    unknown: "in doubt",
  }[audit.status];
  const others = (["pending", "waived"] as const)
    .filter((kind) => audit[kind].count > 0)
    .map((kind) => counted(audit[kind].count, kind, kind));
  return [TONES[audit.status], [words, ...others].join(", ")];
}

function unchecked({ input, loaded }: Results): Line | undefined {
  const read = loaded?.dependencies.map(plainPath) ?? [];
  const names = input.files
    .map(({ name }) => name)
    .filter((name) => isSpecName(name) && !read.includes(name));
  return names.length > 0 ? ["unknown", `${listed(names)}, which the spec does not include`] : undefined;
}

export function Overview({ results }: { results: Results }) {
  const lines = Object.entries({
    Checks: results.errors.checks ? (["fails", "error"] satisfies Line) : checks(results),
    Tests: tests(results),
    Audit: audit(results),
    "Not checked": unchecked(results),
  });
  return (
    <ul class="overview" aria-label="Overview" aria-live="polite">
      {lines.map(
        ([title, line]) =>
          line && (
            <li key={title} class={line[0]}>
              <b>{title}:</b> {line[1]}
            </li>
          ),
      )}
    </ul>
  );
}
