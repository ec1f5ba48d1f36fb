// Mermaid's own parser, which expects a browser.
import { JSDOM } from "jsdom";

let loading;

/** Mermaid's sanitiser binds to `window` as it loads. Other libraries must not go on to take Node for a browser. */
async function load() {
  Object.assign(globalThis, { window: new JSDOM("").window });
  try {
    return (await import("mermaid")).default;
  } finally {
    Reflect.deleteProperty(globalThis, "window");
  }
}

/** Throws on a faulty diagram, and on one beyond Mermaid's default limits. Returns what the parser read. */
export async function parseMermaid(text: string) {
  const mermaid = await (loading ??= load());
  // Only rendering checks the size, and then draws an error in place of the diagram.
  const { maxTextSize } = mermaid.mermaidAPI.defaultConfig;
  if (text.length > maxTextSize) throw new Error(`The diagram has ${text.length} characters of ${maxTextSize}.`);
  await mermaid.parse(text);
  return mermaid.mermaidAPI.getDiagramFromText(text);
}
