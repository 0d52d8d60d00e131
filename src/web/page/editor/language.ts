// Highlighting, from the same patterns as in VS Code. A test holds those to the grammar.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import grammar from "../../../../editors/vscode/syntaxes/socc.tmLanguage.json";

/** The first entry with which a TextMate scope begins gives its token. */
const TOKENS = [
  ["comment", "comment"],
  ["string", "string"],
  ["constant", "literal"],
  ["variable", "labelName"],
  ["entity", "labelName"],
  ["support", "typeName"],
  ["keyword.control.modal", "typeName"],
  ["keyword.operator.socc", "operator"],
  ["", "keyword"],
] as const;

const sticky = (source: string) => new RegExp(source, "uy");
const rules = grammar.patterns.map((pattern) => ({
  token: TOKENS.find(([scope]) => pattern.name.startsWith(scope))?.[1] ?? null,
  start: sticky(pattern.match ?? pattern.begin),
  // An escape must not be taken for the end.
  end: pattern.end && sticky(`${pattern.patterns ? String.raw`(?:\\.?|[^\\])` : "[^]"}*?(?:${pattern.end})`),
}));
const plain = sticky("[\\p{L}\\p{N}_]+|[^]");

const language = StreamLanguage.define<{ open?: (typeof rules)[number] }>({
  languageData: { commentTokens: { line: "//" } },
  startState: () => ({}),
  copyState: (state) => ({ ...state }),
  token(stream, state) {
    // `stream.match` hides the text before the position, which the patterns look back at.
    const eat = (pattern: RegExp) => {
      pattern.lastIndex = stream.pos;
      const isFound = pattern.test(stream.string);
      if (isFound) stream.pos = pattern.lastIndex;
      return isFound;
    };
    const rule = state.open ?? rules.find(({ start }) => eat(start));
    if (!rule) eat(plain);
    state.open = rule?.end && !eat(rule.end) ? rule : undefined;
    if (state.open) stream.skipToEnd();
    return rule?.token ?? null;
  },
});

const classes = HighlightStyle.define([
  { tag: tags.comment, class: "code-comment" },
  { tag: tags.literal, class: "code-literal" },
  { tag: tags.labelName, class: "code-name" },
  { tag: tags.typeName, class: "code-modal" },
  { tag: tags.keyword, class: "code-keyword" },
]);

export const specLanguage = [language, syntaxHighlighting(classes)];
