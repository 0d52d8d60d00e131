// The first tab of results: all that `check`, `repair`, `negotiate`, `test` and `monitor` would say.

import type { Diagnostic, Findings, Repair } from "../engine/messages";
import type { Results } from "../engine/run";
import { type Project, withText } from "../project/project";
import type { Projects } from "../project/projects";
import { Audit } from "./audit";
import { Checks } from "./checks";
import { Diagnostics } from "./diagnostics";
import { Overview } from "./overview";

function Text({ title, findings, errors }: { title: string; findings?: Findings; errors?: Diagnostic[] }) {
  if (!findings && !errors) return null;
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {findings && <pre class="text">{findings.text}</pre>}
      <Diagnostics all={errors ?? findings?.doubts} />
    </section>
  );
}

function Remedy({ repair, isStale, change }: { repair: Repair } & Pick<Props, "isStale" | "change">) {
  const { secret, text, changes, doubts } = repair;
  const apply = (open: Project) => {
    const [{ name, text = "" }] = open.tabs;
    return withText(open, name, `${text}${text.endsWith("\n") ? "" : "\n"}\n${changes}`);
  };
  return (
    <section aria-label={`Repair of ${secret}`}>
      <h2>What would stop the leak of {secret}</h2>
      <pre class="text wrapped">{text}</pre>
      <Diagnostics all={doubts} />
      {changes && (
        <button type="button" disabled={isStale} onClick={() => change(apply)}>
          Add to the spec
        </button>
      )}
    </section>
  );
}

interface Props {
  results: Results;
  isStale: boolean;
  project: Project;
  change: Projects["change"];
}

export function Answers({ results, isStale, project, change }: Props) {
  const { loaded, errors, input, repairs, policies, tests, monitors, phase, crash } = results;
  if (!loaded) return null;
  const hasLog = input.logs.length > 0;
  const audit = <Audit results={results} project={project} change={change} />;
  const asksNothing = loaded.checks.length === 0 && !policies && !monitors && !errors.audit;
  return (
    <>
      <Overview results={results} />
      <Diagnostics all={loaded.diagnostics} />
      {asksNothing && phase === "ended" && !crash && (
        <p class="empty">
          This spec asks nothing yet. Add a <code>check</code>, a <code>secret</code> or a{" "}
          <code>monitor</code>.
        </p>
      )}
      <Checks results={results} />
      {repairs.map((repair) => (
        <Remedy key={repair.secret} repair={repair} isStale={isStale} change={change} />
      ))}
      <Text title="Repair" errors={errors.repairs} />
      {hasLog && audit}
      <Text title="Policies" findings={policies} errors={errors.policies} />
      <Text title="Tests" findings={tests} errors={errors.tests} />
      {!hasLog && audit}
    </>
  );
}
