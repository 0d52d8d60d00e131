// Runs one request at a time in a worker.

import { fromBase64, gunzip } from "../parts/bytes";
import type { Input, Message, Task } from "./messages";

/** The build puts the worker's script here. */
declare const WORKER_SCRIPT: string;

// A page from `file://` may start only a classic worker from a blob.
const script = URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: "text/javascript" }));

const compiled = (async () => {
  const packed = fromBase64(document.getElementById("engine")?.textContent ?? "");
  return WebAssembly.compile(await new Response(gunzip(new Blob([packed]).stream())).arrayBuffer());
})();

export class Runner {
  private worker?: Worker;
  /** Set while a request is under way. */
  private listener?: (message: Message) => void;

  async start(task: Task, input: Input, listen: (message: Message) => void): Promise<void> {
    this.stop();
    const listener = (message: Message) => {
      if (this.listener !== listener) return;
      if (message.kind === "end") this.listener = undefined;
      listen(message);
    };
    const fail = (why: unknown) => {
      if (this.listener !== listener) return;
      this.stop();
      listen({ kind: "end", crash: `This browser could not run socc: ${why}` });
    };
    this.listener = listener;
    try {
      const module = await compiled;
      if (this.listener !== listener) return;
      this.worker ??= new Worker(script);
      this.worker.onmessage = (event) => listener(event.data);
      this.worker.onerror = (event) => fail(event.message ?? "its worker did not start");
      this.worker.postMessage({ module, task, input });
    } catch (error) {
      fail(error);
    }
  }

  /** Without shared memory a busy worker hears nothing, so it is ended, and the next run has a new one. */
  stop(): void {
    if (this.listener) this.close();
  }

  /** A browser keeps an idle worker and its memory until it is ended. */
  close(): void {
    this.worker?.terminate();
    this.worker = this.listener = undefined;
  }
}
