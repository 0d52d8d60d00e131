// The worker's script. Each message brings the compiled module and one request.

import type { Input, Task } from "./messages";
import { serve } from "./serve";

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

self.onmessage = ({ data }: MessageEvent<{ module: WebAssembly.Module; task: Task; input: Input }>) => {
  serve(data.module, data.task, data.input, {
    read: (blob) => new FileReaderSync().readAsArrayBuffer(blob),
    send: (message) => postMessage(message),
  });
};
