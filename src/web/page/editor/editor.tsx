import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, Transaction } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Place } from "../engine/messages";
import { specLanguage } from "./language";
import { type Mark, rangeOf } from "./marks";

interface Props {
  name: string;
  text: string;
  isSpec?: boolean;
  /** The number of the first line of an excerpt. */
  firstLine?: number;
  /** Without them, the earlier ones stay and move with the text. */
  marks?: Mark[];
  /** Each new one moves the cursor there. */
  target?: Place;
  /** Without it, the text can only be read. */
  onEdit?(text: string): void;
  /** Where the undo history of each file waits while another is shown. */
  shelf?: Map<string, EditorState>;
}

// Ctrl-Enter runs the spec. The Tab key is left to the browser, so that it leaves the editor.
const keys = [...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap, ...searchKeymap];

/** Shows one file. Give it a new `key` for another. */
export function Editor({ name, text, isSpec, firstLine = 1, marks, target, onEdit, shelf }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latestOnEdit = useRef(onEdit);
  latestOnEdit.current = onEdit;

  useLayoutEffect(() => {
    const extensions = [
      lintGutter(),
      lineNumbers({ formatNumber: (number) => String(number + firstLine - 1) }),
      highlightActiveLine(),
      highlightSpecialChars(),
      history(),
      keymap.of([...keys, ...lintKeymap]),
      isSpec ? [specLanguage, bracketMatching(), EditorView.lineWrapping] : [],
      EditorState.readOnly.of(!onEdit),
      EditorView.contentAttributes.of({ "aria-label": name, tabindex: "0" }),
      // The page takes dropped files. The editor would paste them into the text.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
    ];
    const shelved = shelf?.get(name);
    const created = new EditorView({
      parent: parent.current ?? undefined,
      state: shelved?.doc.toString() === text ? shelved : EditorState.create({ doc: text, extensions }),
      dispatchTransactions(all, editor) {
        editor.update(all);
        const isTyped = all.some((each) => each.docChanged && !each.annotation(Transaction.remote));
        if (isTyped) latestOnEdit.current?.(editor.state.doc.toString());
      },
    });
    view.current = created;
    return () => {
      shelf?.set(name, created.state);
      created.destroy();
    };
  }, []);

  // A text from outside, such as one with a repair added, can be undone like any other edit.
  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? text;
    if (shown === text) return;
    const from = text.startsWith(shown) ? shown.length : 0;
    view.current?.dispatch({
      changes: { from, to: shown.length, insert: text.slice(from) },
      annotations: Transaction.remote.of(true),
      effects: EditorView.scrollIntoView(from > 0 ? text.length : 0),
    });
  }, [text]);

  useLayoutEffect(() => {
    if (!view.current || !marks) return;
    const { state } = view.current;
    const placed = marks.flatMap(({ place, severity, message }) => {
      const range = place.file === name && rangeOf(place, state.doc, firstLine);
      return range ? { ...range, severity, message } : [];
    });
    view.current.dispatch(setDiagnostics(state, placed));
  }, [marks]);

  useLayoutEffect(() => {
    const range = view.current && target && rangeOf(target, view.current.state.doc, firstLine);
    if (!range) return;
    const effects = EditorView.scrollIntoView(range.from, { y: "center" });
    view.current?.dispatch({ selection: { anchor: range.from }, effects });
    view.current?.focus();
    parent.current?.scrollIntoView({ block: "nearest" });
  }, [target]);

  return <div class="editor" ref={parent} />;
}
