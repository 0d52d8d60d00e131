// The tabs that show what `report` and `compile` would write.

import { useState } from "preact/hooks";
import { Editor } from "../editor/editor";
import type { Generated } from "../engine/messages";
import { Copy, Download } from "../parts/export";
import { Diagnostics } from "./diagnostics";

const LONGEST_PREVIEW = 1 << 20;

export function Report({ html, spec }: { html: string; spec: string }) {
  return (
    <>
      <div class="bar">
        <span class="quiet">One page with no script, to keep or to pass on.</span>
        <Download name={`${spec.replace(/\.spec$/, "")}.html`} text={html} />
      </div>
      {/* A new frame for each report, or the browser's history would get an entry for each. */}
      <iframe key={html} title="Report" sandbox="" srcdoc={html} />
    </>
  );
}

export function GeneratedFiles({ files, diagnostics }: Generated) {
  const [chosen, choose] = useState("");
  const file = files.find(({ name }) => name === chosen) ?? files[0];
  return (
    <>
      {file && (
        <div class="bar">
          <select
            aria-label="Generated file"
            value={file.name}
            onChange={({ currentTarget }) => choose(currentTarget.value)}
          >
            {files.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <Copy text={file.text} />
          <Download {...file} />
        </div>
      )}
      <p class="bar quiet">
        For PRISM, Storm, z3, cvc5, Graphviz and socc's own monitor. A browser cannot run those programs.
        {file && file.text.length > LONGEST_PREVIEW && " Only the start of this file is shown."}
      </p>
      <Diagnostics all={diagnostics} />
      {file && <Editor key={file.name} name={file.name} text={file.text.slice(0, LONGEST_PREVIEW)} />}
    </>
  );
}
