import { useEffect, useState } from "preact/hooks";
import type { Place } from "../engine/messages";
import { type Excerpt, excerpt } from "../project/decode";
import { Editor } from "./editor";
import type { Mark } from "./marks";

interface Props {
  name: string;
  bytes: Blob;
  marks?: Mark[];
  target?: Place;
}

/** A part of a file that is too large to edit, or packed. */
export function ExcerptView({ name, bytes, marks, target }: Props) {
  const [shown, show] = useState<Excerpt | string>("Reading…");
  useEffect(() => {
    const abort = new AbortController();
    show("Reading…");
    excerpt(bytes, target?.line ?? 1, abort.signal)
      .catch(() => "This file cannot be shown. It may be damaged, or have changed since it was added.")
      .then((found) => abort.signal.aborted || show(found ?? "This file is not text."));
    return () => abort.abort();
  }, [bytes, target]);

  if (typeof shown === "string") return <p class="empty">{shown}</p>;
  return (
    <>
      <p class="bar quiet">socc reads this file whole. Here is a part of it, which cannot be edited.</p>
      <Editor key={shown.firstLine} name={name} {...shown} marks={marks} target={target} />
    </>
  );
}
