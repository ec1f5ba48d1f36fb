import assert from "node:assert/strict";
import { JSDOM } from "jsdom";
import { parseMermaid } from "../helpers/mermaid";

/** Mermaid's parser keeps an entity as a placeholder, which its renderer turns into HTML. */
function linesOf(label) {
  const fragment = JSDOM.fragment(label.replaceAll("ﬂ°°", "&#").replaceAll("ﬂ°", "&").replaceAll("¶ß", ";"));
  const parts = [...fragment.childNodes].filter(({ nodeName }) => nodeName !== "BR");
  for (const { nodeName } of parts) assert.equal(nodeName, "#text", label);
  return parts.map(({ textContent }) => textContent);
}

/** A flowchart as Mermaid reads it, with each label as the lines that a browser shows. */
export async function readFlowchart(text) {
  const { db } = await parseMermaid(text);
  const groups = Object.fromEntries(db.getSubGraphs().map(({ id, title, nodes }) => [id, { title, nodes }]));
  const vertices = [...db.getVertices().values()].filter(({ id }) => !(id in groups));
  const boxes = Object.fromEntries(vertices.map(({ id, text }) => [id, linesOf(text)]));
  return {
    boxes,
    styles: Object.fromEntries(vertices.map(({ id, classes }) => [id, classes.join()])),
    groups: Object.fromEntries(
      Object.values(groups).map(({ title, nodes }) => [linesOf(title).join(), nodes.toSorted().map((id) => boxes[id])]),
    ),
    arrows: db.getEdges().map(({ start, end, text }) => [start, end, ...linesOf(text)].join(" > ")),
  };
}
