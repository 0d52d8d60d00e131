import type { Answer } from "../engine/messages";
import type { Results } from "../engine/run";
import { counted, Prose } from "../parts/words";
import { Diagnostics } from "./diagnostics";

/** Of a longer list, those that fail or are unknown come first. */
const MOST_SHOWN = 200;
const LONGEST_DETAIL = 2000;

const NEEDS_COMMAND =
  "This page has socc's own methods, with their usual options. Other options, z3, PRISM and Storm " +
  "need the `socc` command. The input for those programs is under Generated files.";

function Row({ answer: { name, verdict, text, doubts } }: { answer: Answer }) {
  // The first line is `name: verdict, figure (engine)`, where a number has no verdict.
  const [first = "", ...lines] = text.split("\n");
  const [, figure, engine] = /^.*: (?:(?:holds|fails|unknown),? )?(.*?) ?\(([^()]*)\)$/.exec(first) ?? [];
  // Doubts are shown below, with what settles them.
  const isDoubt = (line: string) => doubts.some(({ code }) => line.startsWith(`doubt ${code}`));
  const details = lines.map((line) => line.slice(4)).filter((line) => !isDoubt(line));
  const cut = (line: string) => (line.length > LONGEST_DETAIL ? `${line.slice(0, LONGEST_DETAIL)}…` : line);
  return (
    <li data-verdict={verdict}>
      <span class={`badge ${verdict}`}>{verdict}</span>
      <p class="title">
        <b>{name}</b> <span class="figure">{figure ?? first}</span> <span class="engine">{engine}</span>
      </p>
      {details.length > 0 && <pre class="details">{details.map(cut).join("\n")}</pre>}
      {verdict === "unknown" && /`--|`socc`|Storm/.test(details.join()) && (
        <p class="quiet">
          <Prose text={NEEDS_COMMAND} />
        </p>
      )}
      <Diagnostics all={doubts} />
    </li>
  );
}

export function Checks({ results: { loaded, answers, errors, phase } }: { results: Results }) {
  const names = loaded?.checks ?? [];
  if (names.length === 0) return null;
  const isFine = ({ verdict }: Answer) => Number(verdict === "holds" || verdict === "value");
  const sorted = names.length > MOST_SHOWN ? answers.toSorted((a, b) => isFine(a) - isFine(b)) : answers;
  return (
    <section aria-label="Checks">
      <h2>Checks</h2>
      <Diagnostics all={errors.checks} />
      <ul class="answers">
        {sorted.slice(0, MOST_SHOWN).map((answer) => (
          <Row key={answer.name} answer={answer} />
        ))}
        {names.slice(answers.length, MOST_SHOWN).map((name) => (
          <li key={name}>
            <span class="badge idle">{phase === "running" ? "waiting" : "no answer"}</span>
            <p class="title">
              <b>{name}</b>
            </p>
          </li>
        ))}
      </ul>
      {names.length > MOST_SHOWN && (
        <p class="quiet">
          Not shown: {counted(names.length - MOST_SHOWN, "more check")}. Those that fail or are unknown come
          first.
        </p>
      )}
    </section>
  );
}
