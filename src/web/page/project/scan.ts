// The files that a spec names and the constants that it declares. It need not load for this.

/** A `source` is read when the spec loads, and `data` only by an audit or a test. */
export type Use = "include" | "source" | "data";

export interface Scan {
  files: [path: string, use: Use][];
  /** Each constant's name and its declaration, without comments or spaces. */
  constants: [name: string, declaration: string][];
}

const TOKEN = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.){0,4096}"?|`[^`\n]*`?|[\p{L}\p{N}_]+|\S/gu;

export function scan(text: string): Scan {
  const found: Scan = { files: [], constants: [] };
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));
  let use: Use | undefined;
  let isTable = false;
  let declaration: string[] | undefined;
  for (const token of [...tokens, ";"]) {
    if (token.startsWith('"')) {
      if (use) found.files.push([token.replace(/^"|"$/g, ""), use]);
    } else if (token === "include") use = "include";
    else if (token === "from") use = isTable ? "data" : "source";
    else if (token === "log") use = "data";
    else if (token !== ",") use = undefined;
    isTable = token === "table" || (isTable && token !== ";");

    if (token === ";" || token === "const") {
      if (declaration?.[0]) found.constants.push([declaration[0].replaceAll("`", ""), declaration.join("")]);
      declaration = token === "const" ? [] : undefined;
    } else declaration?.push(token);
  }
  return found;
}
