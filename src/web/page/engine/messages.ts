// What the page and the Rust front end in `src/web` say to each other.

export type Task = "answers" | "report" | "files";

export interface Input {
  spec: string;
  files: { name: string; bytes: Blob }[];
  constants: [string, string][];
  logs: string[];
  until: string | null;
  waivers: string | null;
}

export interface Place {
  file: string;
  line: number;
  /** In Unicode characters, from 1. */
  column?: number;
  /** The length of the mark in UTF-8. Without one, the place is the whole line. */
  bytes?: number | null;
  label?: string | null;
}

export interface Diagnostic {
  severity: "error" | "warning" | "note";
  code: string;
  isDoubt: boolean;
  message: string;
  places: Place[];
  notes: string[];
  help: string[];
}

/** What the command's exit code would say. */
export type Status = "done" | "failed" | "unknown";

export interface Loaded {
  diagnostics: Diagnostic[];
  constants: [string, string][];
  dependencies: string[];
  checks: string[];
}

export interface Answer {
  name: string;
  verdict: "holds" | "fails" | "unknown" | "value";
  value: number | null;
  /** As `socc check` prints it. */
  text: string;
  doubts: Diagnostic[];
}

export interface Findings {
  status: Status;
  text: string;
  doubts: Diagnostic[];
}

export interface Repair extends Findings {
  secret: string;
  changes: string | null;
}

export interface Sample {
  first: { text: string; place: Place | null }[];
  count: number;
}

export interface Audit {
  status: Status;
  violations: number;
  violated: Sample;
  pending: Sample;
  waived: Sample;
  summary: string | null;
  diagnostics: Diagnostic[];
}

export interface Generated {
  files: { name: string; text: string }[];
  diagnostics: Diagnostic[];
}

export type Section = "spec" | "checks" | "policies" | "tests" | "audit" | "repairs" | "report" | "files";

export type Message =
  | ({ kind: "loaded" } & Loaded)
  | ({ kind: "answer" } & Answer)
  | { kind: "checked"; status: Status }
  | ({ kind: "policies" | "tests" } & Findings)
  | { kind: "monitors"; diagnostics: Diagnostic[] }
  | ({ kind: "audit" } & Audit)
  | ({ kind: "repair" } & Repair)
  | { kind: "report"; html: string }
  | ({ kind: "files" } & Generated)
  | { kind: "error"; section: Section; diagnostics: Diagnostic[] }
  /** Always the last. With a crash, some results are missing. */
  | { kind: "end"; crash?: string };
