// Base64 and gzip, by the browser's own calls.

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export type Bytes = ReadableStream<Uint8Array<ArrayBuffer>>;

export function gunzip(packed: Bytes): Bytes {
  return packed.pipeThrough(new DecompressionStream("gzip"));
}

export async function gzip(text: string): Promise<Uint8Array> {
  const packed = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  return new Uint8Array(await new Response(packed).arrayBuffer());
}

/** The start of a stream: at least this many bytes, if it has them. The rest is never unpacked. */
export async function head(stream: Bytes, count: number): Promise<Blob> {
  const reader = stream.getReader();
  const pieces = [];
  for (let size = 0; size < count; ) {
    const { value } = await reader.read();
    if (!value) break;
    pieces.push(value);
    size += value.length;
  }
  await reader.cancel();
  return new Blob(pieces);
}
