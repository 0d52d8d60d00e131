// The left side of the page: a tab for each file, and the editor.

import type { EditorState } from "@codemirror/state";
import { useMemo, useRef } from "preact/hooks";
import type { Place } from "../engine/messages";
import { TabList } from "../parts/tablist";
import { isExample } from "../project/examples";
import * as files from "../project/project";
import type { Projects } from "../project/projects";
import { Editor } from "./editor";
import { ExcerptView } from "./excerpt";
import type { Mark } from "./marks";

const ROLES: Record<files.Role, string> = {
  log: "a log to audit",
  named: "a file that the spec names",
  waivers: "the audit's waivers",
};

interface Props {
  project: files.Project;
  change: Projects["change"];
  chosen: string;
  choose(name: string): void;
  marks?: Mark[];
  target?: Place;
  addFiles(files: File[]): void;
}

export function Sources({ project, change, chosen, choose, marks, target, addFiles }: Props) {
  const shelf = useMemo(() => new Map<string, EditorState>(), []);
  const picker = useRef<HTMLInputElement>(null);
  const { tabs } = project;
  const tab = tabs.find(({ name }) => name === chosen) ?? tabs[0];
  const { name, text, bytes } = tab;
  const here = { name, marks, target: target?.file === name ? target : undefined };

  const askName = (question: string, suggestion: string) => {
    const answer = files.plainPath(prompt(question, suggestion)?.trim() ?? "");
    const isTaken = tabs.some((tab) => tab.name === answer);
    if (isTaken && answer !== suggestion) alert(`There is a tab called ${answer} already.`);
    return isTaken ? "" : answer;
  };
  const add = () => {
    const name = askName("Name the new graph, log or include:", "");
    if (!name) return;
    change((open) => ({ ...open, tabs: [...open.tabs, { name, text: "" }] }));
    choose(name);
  };
  const rename = () => {
    const renamed = askName("The file's name, as the spec spells it:", name);
    if (!renamed) return;
    change((open) => files.withTab(open, name, { name: renamed }));
    choose(renamed);
  };
  const remove = () => {
    const isOnlyCopy = text && !bytes && !isExample(tab);
    if (isOnlyCopy && !confirm(`Remove ${name}, and lose its text?`)) return;
    change((open) => files.withoutTabs(open, (tab) => tab.name === name));
  };
  const title = (name: string) => (
    <>
      {name}
      {marks?.some(({ place, severity }) => place.file === name && severity === "error") && (
        <span class="dot" aria-hidden="true" />
      )}
    </>
  );

  return (
    <section class="pane sources" aria-label="Spec and data">
      <div class="top">
        <TabList
          label="Files"
          panel="source"
          tabs={tabs.map(({ name }) => ({ id: name, title: title(name) }))}
          chosen={name}
          choose={choose}
        />
        <div>
          <button type="button" class="plain" onClick={add}>
            New tab
          </button>
          <button type="button" class="plain" onClick={() => picker.current?.click()}>
            Open files
          </button>
        </div>
        <input
          type="file"
          multiple
          hidden
          ref={picker}
          onChange={({ currentTarget }) => {
            addFiles([...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
      </div>
      <div class="panel" id="source" role="tabpanel" aria-label={`The file ${name}`}>
        {tab !== tabs[0] && (
          <div class="bar">
            <label>
              This is{" "}
              <select
                value={files.roles(tabs)(tab)}
                onChange={({ currentTarget: { value } }) =>
                  change((open) => files.withTab(open, name, { role: value as files.Role }))
                }
              >
                {Object.entries(ROLES).map(([role, words]) => (
                  <option key={role} value={role}>
                    {words}
                  </option>
                ))}
              </select>
            </label>
            <button type="button" class="plain" onClick={rename}>
              Rename
            </button>
            <button type="button" class="plain" onClick={remove}>
              Remove
            </button>
          </div>
        )}
        {text !== undefined ? (
          <Editor
            key={name}
            {...here}
            text={text}
            isSpec={tab === tabs[0] || files.isSpecName(name)}
            shelf={shelf}
            onEdit={(text) => change((open) => files.withText(open, name, text))}
          />
        ) : bytes ? (
          <ExcerptView key={name} {...here} bytes={bytes} />
        ) : (
          <p class="empty">The page keeps no copy of a dropped log or a large file. Drop it again.</p>
        )}
      </div>
    </section>
  );
}
