// The right side of the page: the constants, the state of the run, and its results.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Input, Task } from "../engine/messages";
import { type Run, useRun } from "../engine/run";
import { TabList } from "../parts/tablist";
import { Prose } from "../parts/words";
import type { Project } from "../project/project";
import type { Projects } from "../project/projects";
import { Answers } from "./answers";
import { Constants } from "./constants";
import { Diagnostics } from "./diagnostics";
import { GeneratedFiles, Report } from "./documents";

const TABS: { id: Task; title: string }[] = [
  { id: "answers", title: "Answers" },
  { id: "report", title: "Report" },
  { id: "files", title: "Generated files" },
];

const STOPPED = "Stopped before the end, so some results are missing.";

function stateOf({ results, isStale, isBusy }: Run): string {
  if (isStale) return "Out of date";
  if (isBusy) return "Running…";
  return results?.phase === "stopped" || results?.crash ? "Stopped" : "Up to date";
}

interface Props {
  project: Project;
  change: Projects["change"];
  input: Input;
  answers: Run;
}

export function ResultsPane({ project, change, input, answers }: Props) {
  const [task, setTask] = useState<Task>("answers");
  // Each has a worker of its own, so the files for a solver do not wait for a check that is too hard.
  const runs = {
    answers,
    report: useRun("report", input, task === "report"),
    files: useRun("files", input, task === "files"),
  };
  const run = runs[task];
  const { results, isStale } = run;
  const isBusy = Object.values(runs).some((each) => each.isBusy);
  const stopAll = () => {
    for (const each of Object.values(runs)) each.stop();
  };

  // The fields stay while the spec has an error, since a field may be the cause.
  const known = useRef<[string, string][]>([]);
  known.current = answers.results?.loaded?.constants ?? known.current;

  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run.start();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [run]);

  const trouble = results?.crash ?? (results?.phase === "stopped" ? STOPPED : undefined);
  return (
    <section class="pane results" aria-label="Results">
      <div class="top">
        <TabList<Task> label="Results" panel="result" tabs={TABS} chosen={task} choose={setTask} />
        <span class="state" role="status">
          {stateOf(run)}
        </span>
        <button
          type="button"
          class={isBusy ? "run" : "run primary"}
          title={isBusy ? undefined : "Ctrl-Enter"}
          onClick={isBusy ? stopAll : run.start}
        >
          {isBusy ? "Stop" : "Run"}
        </button>
      </div>
      <Constants known={known.current} project={project} change={change} />
      <div
        key={task}
        class={`panel ${task}-panel${isStale ? " stale" : ""}`}
        id="result"
        role="tabpanel"
        aria-label={TABS.find(({ id }) => id === task)?.title}
        aria-busy={run.isBusy}
        inert={isStale && task !== "answers"}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
      >
        {trouble && (
          <p class="trouble unknown" role="alert">
            <Prose text={trouble} />
          </p>
        )}
        {run.isBusy && !(task === "answers" ? results?.loaded : isStale) && <p class="empty">Working…</p>}
        <Diagnostics all={results?.errors.spec ?? results?.errors.report ?? results?.errors.files} />
        {results && task === "answers" && (
          <Answers isStale={isStale} results={results} project={project} change={change} />
        )}
        {results?.report && <Report html={results.report.html} spec={results.input.spec} />}
        {results?.files && <GeneratedFiles {...results.files} />}
      </div>
    </section>
  );
}
