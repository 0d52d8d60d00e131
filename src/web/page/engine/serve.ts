// Gives one request to a new instance of the module. Nothing of a crash or of a large run is left over.

import type { Input, Message, Task } from "./messages";

/** The browser reads a blob in pieces of this size, since each read has a high fixed cost. */
const PIECE = 2 << 20;

export interface Surroundings {
  read(blob: Blob): ArrayBuffer;
  send(message: Message): void;
}

export function serve(module: WebAssembly.Module, task: Task, input: Input, page: Surroundings): void {
  // The module knows a blob by its position here, and the first is the request.
  const tabs = input.files.map(({ name, bytes }, index) => ({ name, size: bytes.size, blob: index + 1 }));
  const request = new Blob([JSON.stringify({ ...input, task, tabs }, wellFormed)]);
  const readers = [request, ...input.files.map((file) => file.bytes)].map((blob) => reader(blob, page));
  let memory: WebAssembly.Memory;
  let panic: string | undefined;
  const imports = {
    read_blob(blob: number, offset: number, into: number, most: number): number {
      const bytes = readers[blob]?.(offset, most);
      if (bytes) new Uint8Array(memory.buffer).set(bytes, into);
      return bytes ? bytes.length : -1;
    },
    send_json(start: number, length: number): void {
      const text = new TextDecoder().decode(new Uint8Array(memory.buffer, start, length));
      const message: Message | { kind: "panic"; text: string } = JSON.parse(text);
      if (message.kind === "panic") panic = message.text;
      else page.send(message);
    },
    steady_milliseconds: () => performance.now(),
    unix_milliseconds: () => Date.now(),
  };
  try {
    const { exports } = new WebAssembly.Instance(module, { page: imports });
    memory = exports.memory as WebAssembly.Memory;
    (exports.serve as () => void)();
    page.send({ kind: "end" });
  } catch (error) {
    page.send({ kind: "end", crash: explain(String(error), panic) });
  }
}

/** Half of a surrogate pair is no text to Rust. A trip through UTF-8 replaces it. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? new TextDecoder().decode(new TextEncoder().encode(value)) : value;
}

/** Gives up to `most` bytes from an offset, or nothing if the file behind the blob has changed. */
function reader(blob: Blob, page: Surroundings) {
  let start = 0;
  let piece = new Uint8Array();
  return (offset: number, most: number): Uint8Array | undefined => {
    if (offset < start || offset >= start + piece.length) {
      try {
        piece = new Uint8Array(page.read(blob.slice(offset, offset + PIECE)));
      } catch {
        return undefined;
      }
      start = offset;
    }
    return piece.subarray(offset - start, offset - start + most);
  };
}

function explain(error: string, panic: string | undefined): string {
  // Rust's own stack is at the start of the memory, so its overflow is an access out of bounds.
  if (/call stack|recursion|out of bounds/i.test(error)) {
    return "This needs a deeper stack than a browser has. The `socc` command has room for it.";
  }
  // A failed allocation traps without a panic.
  if (panic === undefined ? /unreachable|memory|alloc/i.test(error) : panic.includes("capacity overflow")) {
    return "This needs more memory than the page has, which is 2 GiB at most. The `socc` command can use more.";
  }
  return `socc has met a fault of its own here. The \`socc\` command may still answer. The fault: ${panic ?? error}`;
}
