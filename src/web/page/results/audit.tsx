import type { Sample } from "../engine/messages";
import type { Results } from "../engine/run";
import { listed } from "../parts/words";
import { type Project, roles, sourceTabs } from "../project/project";
import type { Projects } from "../project/projects";
import { Diagnostics, PlaceLink } from "./diagnostics";

/** In socc's words, with the monitor and its values in bold. */
function Finding({ text, place }: Sample["first"][number]) {
  const [, step, subject, rest = text] =
    /^(step .*?: )?(.*?)( is (?:violated|pending|false).*)$/.exec(text) ?? [];
  return (
    <>
      <p class="finding">
        <span class="quiet">{step}</span>
        <b>{subject}</b>
        <span class="quiet">{rest}</span>
      </p>
      <p>{place && <PlaceLink place={place} />}</p>
    </>
  );
}

function Findings({ sample, word, tone }: { sample: Sample; word: string; tone: string }) {
  const more = sample.count - sample.first.length;
  return (
    <>
      {sample.first.map(({ text, place }, at) => (
        <li key={at}>
          <span class={`badge ${tone}`}>{word}</span>
          <Finding text={text} place={place} />
        </li>
      ))}
      {more > 0 && (
        <li>
          <span class={`badge ${tone}`}>{word}</span>
          <p class="quiet">
            And {more.toLocaleString("en")} more, which <code>socc monitor</code> lists.
          </p>
        </li>
      )}
    </>
  );
}

interface Props {
  results: Results;
  project: Project;
  change: Projects["change"];
}

export function Audit({ results: { input, monitors, audit, errors }, project, change }: Props) {
  if (input.logs.length === 0 && !monitors && !errors.audit) return null;
  const setUntil = (until: string) => change((open) => ({ ...open, until }));
  // Whoever has dropped one of these as a log must not take the audit for its audit.
  const [sources, roleOf] = [sourceTabs(project), roles(project.tabs)];
  const aside = project.tabs.filter((tab) => roleOf(tab) === "named" && !sources.includes(tab));
  return (
    <section aria-label="Audit">
      <h2>{input.logs.length > 0 ? `Audit of ${listed(input.logs)}` : "Audit"}</h2>
      {input.logs.length === 0 ? (
        <p class="quiet">
          Drop a log on the page to run the spec's monitors on it. It stays on this computer.
        </p>
      ) : (
        <label class="setting">
          The log is complete{" "}
          <select value={project.until} onChange={({ currentTarget }) => setUntil(currentTarget.value)}>
            <option value="">up to an unknown time</option>
            <option value="end">to its last record (--until end)</option>
            <option value="now">to this moment (--until now)</option>
          </select>
        </label>
      )}
      {aside.length > 0 && (
        <p class="quiet">
          Not taken for a log: {listed(aside.map((tab) => tab.name))}. A file's tab can change that.
        </p>
      )}
      <Diagnostics
        all={[errors.audit, monitors?.diagnostics, audit?.diagnostics].flatMap((all) => all ?? [])}
      />
      {audit && (
        <>
          <ul class="answers findings">
            <Findings sample={audit.violated} word="violated" tone="fails" />
            <Findings sample={audit.pending} word="pending" tone="idle" />
            <Findings sample={audit.waived} word="waived" tone="idle" />
          </ul>
          <details open={audit.status !== "failed"}>
            <summary>What each monitor saw</summary>
            <pre class="text">{audit.summary}</pre>
          </details>
        </>
      )}
    </section>
  );
}
