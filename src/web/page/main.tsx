// The page: it takes dropped files, and shows the open project.

import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Header } from "./header";
import { droppedTab, withDropped } from "./project/drop";
import { useProjects } from "./project/projects";
import { Workbench } from "./workbench";

/** Tells whether files are being dragged over the page. */
function useDrop(addFiles: (files: File[]) => void): boolean {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") addFiles([...event.dataTransfer.files]);
    };
    const abort = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      addEventListener(type, onDrag, { signal: abort.signal });
    return () => abort.abort();
  }, []);
  return isOver;
}

function Page() {
  const projects = useProjects();
  const { open, change, problem, setProblem } = projects;
  const addFiles = async (files: File[]) => {
    try {
      const tabs = await Promise.all(files.map(droppedTab));
      change((open) => withDropped(open, tabs, (question) => confirm(question)));
    } catch {
      setProblem("Nothing was added, since a file could not be read. Of a folder, drop the files inside it.");
    }
  };
  const isOver = useDrop(addFiles);
  if (!open) return null;
  return (
    <>
      <Header projects={projects} open={open} />
      {problem && (
        <div class="notice unknown" role="alert">
          <p>{problem}</p>
          <button type="button" onClick={() => setProblem(undefined)}>
            Close
          </button>
        </div>
      )}
      <Workbench key={projects.visit} project={open} change={change} addFiles={addFiles} />
      {isOver && <p class="drop">Drop specs, graphs and logs. They stay on this computer.</p>}
    </>
  );
}

const root = document.getElementById("page");
if (root) render(<Page />, root);
