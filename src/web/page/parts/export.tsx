// The buttons that take a text out of the page.

import { useState } from "preact/hooks";

export function Copy({ text }: { text: string }) {
  const [last, setLast] = useState<{ text: string; outcome: string }>();
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setLast({ text, outcome: "Copied" });
    } catch {
      setLast({ text, outcome: "Copying is not allowed here" });
    }
  };
  return (
    <button type="button" aria-live="polite" onClick={copy}>
      {last?.text === text ? last.outcome : "Copy"}
    </button>
  );
}

export function Download({ name, text }: { name: string; text: string }) {
  const download = () => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    // Some browsers read the blob only once the user has chosen a folder.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <button type="button" onClick={download}>
      Download
    </button>
  );
}
