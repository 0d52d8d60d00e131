// The results of one request, and the hook that keeps them up to date with the input.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type * as said from "./messages";
import { Runner } from "./runner";

/** A run starts once typing has paused this long. */
const PAUSE_MS = 250;
/** Results are drawn at most this often, so a quick run replaces the last one without a flicker. */
const DRAWING_MS = 200;

export interface Results {
  input: said.Input;
  phase: "running" | "ended" | "stopped";
  crash?: string;
  errors: Partial<Record<said.Section, said.Diagnostic[]>>;
  loaded?: said.Loaded;
  answers: said.Answer[];
  checked?: { status: said.Status };
  policies?: said.Findings;
  monitors?: { diagnostics: said.Diagnostic[] };
  tests?: said.Findings;
  audit?: said.Audit;
  repairs: said.Repair[];
  report?: { html: string };
  files?: said.Generated;
}

export interface Run {
  results?: Results;
  /** The results are those of an earlier input. */
  isStale: boolean;
  isBusy: boolean;
  start(): void;
  stop(): void;
}

function add(results: Results, message: said.Message): void {
  if (message.kind === "answer") results.answers.push(message);
  else if (message.kind === "repair") results.repairs.push(message);
  else if (message.kind === "error") results.errors[message.section] = message.diagnostics;
  else if (message.kind === "end") Object.assign(results, { phase: "ended", crash: message.crash });
  else Object.assign(results, { [message.kind]: message });
}

/** Runs the task whenever the input changes, as long as its results are wanted. */
export function useRun(task: said.Task, input: said.Input, isWanted: boolean): Run {
  const runner = useMemo(() => new Runner(), []);
  const [shown, show] = useState<Results>();
  const live = useRef<{ results?: Results; timer?: number }>({}).current;

  const cancel = () => {
    clearTimeout(live.timer);
    live.timer = undefined;
    runner.stop();
  };
  const prepare = (): Results => {
    cancel();
    live.results = { input, phase: "running", errors: {}, answers: [], repairs: [] };
    return live.results;
  };
  const launch = (results: Results) => {
    const draw = () => {
      clearTimeout(live.timer);
      live.timer = undefined;
      show({ ...results });
    };
    live.timer = window.setTimeout(draw, DRAWING_MS);
    runner.start(task, input, (message) => {
      add(results, message);
      if (message.kind === "end") draw();
      else live.timer ??= window.setTimeout(draw, DRAWING_MS);
    });
  };

  useEffect(() => {
    if (live.results?.input === input) return;
    if (!isWanted) {
      live.results = undefined;
      return cancel();
    }
    const pause = live.results ? PAUSE_MS : 0;
    const results = prepare();
    live.timer = window.setTimeout(() => launch(results), pause);
  }, [input, isWanted]);
  useEffect(
    () => () => {
      cancel();
      runner.close();
    },
    [],
  );

  const isStale = shown !== undefined && shown.input !== input;
  return {
    results: shown,
    isStale,
    isBusy: shown && !isStale ? shown.phase === "running" : isWanted,
    start() {
      const results = prepare();
      show({ ...results });
      launch(results);
    },
    stop() {
      const results = live.results?.input === input ? live.results : isWanted ? prepare() : undefined;
      if (results?.phase !== "running") return;
      cancel();
      results.phase = "stopped";
      show({ ...results });
    },
  };
}
