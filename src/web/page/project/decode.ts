// Shows dropped files as text. This is for the eye only: socc gets their bytes, and decodes them itself.

import { type Bytes, gunzip, head } from "../parts/bytes";

const LARGEST_EDITABLE = 1 << 20;
const EXCERPT_LINES = 400;
const LONGEST_LINE = 2000;
const LONGEST_TURN_MS = 30;
const SAMPLE_BYTES = 64 << 10;

export interface Excerpt {
  firstLine: number;
  text: string;
}

async function isPacked(file: Blob): Promise<boolean> {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  return first === 0x1f && second === 0x8b;
}

/** Nothing for bytes that are no text. */
async function encodingOf(start: Blob): Promise<string | undefined> {
  const bytes = new Uint8Array(await start.arrayBuffer());
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "utf-16be";
  if (bytes.includes(0)) return undefined;
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
    return "utf-8";
  } catch {
    return "windows-1252";
  }
}

/** The whole text with the editor's line ends, if the file is small and plain. */
export async function editableText(file: Blob): Promise<string | undefined> {
  const encoding = file.size <= LARGEST_EDITABLE && !(await isPacked(file)) && (await encodingOf(file));
  if (!encoding) return undefined;
  return new TextDecoder(encoding).decode(await file.arrayBuffer()).replace(/\r\n?/g, "\n");
}

/** The lines around one, or nothing if the file is no text. The page stays free between the pieces. */
export async function excerpt(file: Blob, line: number, signal: AbortSignal): Promise<Excerpt | undefined> {
  const packed = await isPacked(file);
  const open = (): Bytes => (packed ? gunzip(file.stream()) : file.stream());
  const encoding = await encodingOf(await head(open(), SAMPLE_BYTES));
  if (!encoding) return undefined;
  const firstLine = Math.max(1, line - EXCERPT_LINES / 2);
  const reader = open().pipeThrough(new TextDecoderStream(encoding), { signal }).getReader();
  const lines: string[] = [];
  let [number, unfinished, endedInReturn, rested] = [1, "", false, performance.now()];
  while (lines.length < EXCERPT_LINES) {
    const { value } = await reader.read();
    if (value === undefined) break;
    const pieces = (unfinished + value.slice(endedInReturn && value[0] === "\n" ? 1 : 0)).split(/\r\n?|\n/);
    endedInReturn = value.endsWith("\r");
    unfinished = (pieces.pop() ?? "").slice(0, LONGEST_LINE + 1);
    const skipped = Math.max(0, firstLine - number);
    lines.push(...pieces.slice(skipped, skipped + EXCERPT_LINES));
    number += pieces.length;
    // A stream that is always ready would never let the page draw.
    if (performance.now() - rested > LONGEST_TURN_MS) {
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
  }
  await reader.cancel();
  const cut = (text: string) => (text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text);
  return { firstLine, text: [...lines, unfinished].slice(0, EXCERPT_LINES).map(cut).join("\n") };
}
