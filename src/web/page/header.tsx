// The choice of a project, and what can be done with it as a whole.

import { useEffect, useState } from "preact/hooks";
import { Copy } from "./parts/export";
import { listed } from "./parts/words";
import { examples } from "./project/examples";
import { type Link, linkTo } from "./project/link";
import { newProject, type Project, privateTabs } from "./project/project";
import type { Projects } from "./project/projects";

const NEW_SPEC = `// Who can learn the secret bit? Edit, and the answers follow.
var hidden, key, message_sent: bool;
agent eve { observes message_sent; }

program encrypt { message_sent := hidden ^ key; }

check safe: after encrypt: !Kw[eve] hidden;
`;

function ownHint(project: Project): string {
  const unsaved = privateTabs(project).map((tab) => tab.name);
  const but = unsaved.length > 0 ? `, but not ${listed(unsaved)}` : "";
  return `Your edits are saved in this browser${but}. Drop graphs, includes and logs anywhere: nothing is sent.`;
}

function Shared({ link: { address, carried, leftOut }, close }: { link: Link; close(): void }) {
  return (
    <section class="notice value" aria-label="Link">
      <p>
        This link holds {listed(carried)}.
        {leftOut.length > 0 &&
          ` It leaves out ${listed(leftOut)}, as it does any log, table or large file, and any file that the spec has not read.`}
      </p>
      <input
        type="text"
        aria-label="Address"
        readOnly
        value={address}
        onFocus={({ currentTarget }) => currentTarget.select()}
      />
      <Copy text={address} />
      <button type="button" onClick={close}>
        Close
      </button>
    </section>
  );
}

export function Header({ projects, open }: { projects: Projects; open: Project }) {
  const { own, isEdited, choose, change, discard } = projects;
  const example = examples.find(({ id }) => id === open.id);
  const [link, setLink] = useState<Link>();
  // A link is to the text as it was.
  useEffect(() => setLink(undefined), [open]);

  const question = example ? "Undo all your changes to this example?" : `Delete ${open.tabs[0].name}?`;
  const title = (project: Project) => {
    const { name } = project.tabs[0];
    const number = own.filter((other) => other.tabs[0].name === name).indexOf(project) + 1;
    return number > 1 ? `${name} (${number})` : name;
  };
  return (
    <>
      <header>
        <h1>
          socc <span>Who can learn what?</span>
        </h1>
        <select
          aria-label="Example or spec"
          value={open.id}
          onChange={(event) => choose(event.currentTarget.value)}
        >
          <optgroup label="Examples">
            {examples.map(({ id, title }) => (
              <option key={id} value={id}>
                {title}
              </option>
            ))}
          </optgroup>
          {own.length > 0 && (
            <optgroup label="Your specs">
              {own.map((project) => (
                <option key={project.id} value={project.id}>
                  {title(project)}
                </option>
              ))}
            </optgroup>
          )}
        </select>
        <div class="actions">
          <button type="button" disabled={!isEdited} onClick={() => confirm(question) && discard()}>
            {example ? "Restore" : "Delete"}
          </button>
          <button
            type="button"
            onClick={() => change(() => newProject([{ name: "new.spec", text: NEW_SPEC }]))}
          >
            New spec
          </button>
          <button
            type="button"
            disabled={open.tabs[0].text === undefined}
            onClick={async () => setLink(await linkTo(open))}
          >
            Share
          </button>
        </div>
        <p class="hint">{example?.hint ?? ownHint(open)}</p>
      </header>
      {link && <Shared link={link} close={() => setLink(undefined)} />}
    </>
  );
}
