// One open project: its files on the left, and its results on the right.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { marksOf } from "./editor/marks";
import { Sources } from "./editor/sources";
import type { Place } from "./engine/messages";
import { useRun } from "./engine/run";
import { noteRead } from "./project/link";
import { inputOf, type Project, plainPath, withRead } from "./project/project";
import type { Projects } from "./project/projects";
import { Places } from "./results/diagnostics";
import { ResultsPane } from "./results/results";

interface Props {
  project: Project;
  change: Projects["change"];
  addFiles(files: File[]): void;
}

export function Workbench({ project, change, addFiles }: Props) {
  const [view, setView] = useState<{ name: string; target?: Place }>({ name: "" });
  const input = useMemo(() => inputOf(project), [project.tabs, project.constants, project.until]);
  const answers = useRun("answers", input, true);
  const current = answers.isStale ? undefined : answers.results;
  const marks = useMemo(() => current && marksOf(current), [current]);

  useLayoutEffect(() => {
    const names = current?.loaded?.dependencies.map(plainPath) ?? [];
    const read = project.tabs.filter((tab) => names.includes(tab.name));
    noteRead(read);
    change((open) => withRead(open, read));
  }, [current?.loaded]);

  const places = {
    names: project.tabs.map((tab) => tab.name),
    goTo: (target: Place) => setView({ name: target.file, target }),
  };
  return (
    <main>
      <Sources
        project={project}
        change={change}
        chosen={view.name}
        choose={(name) => setView({ name })}
        marks={marks}
        target={view.target}
        addFiles={addFiles}
      />
      <Places.Provider value={places}>
        <ResultsPane project={project} change={change} input={input} answers={answers} />
      </Places.Provider>
    </main>
  );
}
