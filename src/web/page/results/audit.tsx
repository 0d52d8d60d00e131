import type { Sample } from "../engine/messages";
import type { Results } from "../engine/run";
import { listed } from "../parts/words";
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
  until: string;
  setUntil(until: string): void;
}

export function Audit({ results: { input, monitors, audit, errors }, until, setUntil }: Props) {
  if (input.logs.length === 0 && !monitors && !errors.audit) return null;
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
          <select value={until} onChange={({ currentTarget }) => setUntil(currentTarget.value)}>
            <option value="">up to an unknown time</option>
            <option value="end">to its last record (--until end)</option>
            <option value="now">to this moment (--until now)</option>
          </select>
        </label>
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
