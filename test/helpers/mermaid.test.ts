import assert from "node:assert/strict";
import { parseMermaid } from "./mermaid";

describe("the check of Mermaid diagrams", () => {
  it("reads flowcharts and sequence diagrams", async () => {
    const chart = await parseMermaid('flowchart LR\n subgraph s["S"]\n a["A<br>B"] -->|"x"| b[("B")]\n end');
    assert.deepEqual([...chart.db.getVertices().keys()], ["a", "b"]);
    const sequence = await parseMermaid("sequenceDiagram\n participant A as Node\n A->>B: join\n Note over A: x<br>y");
    assert.deepEqual([...sequence.db.getActors().keys()], ["A", "B"]);
  });

  it("refuses faulty diagrams, and those that Mermaid would not draw", async () => {
    await assert.rejects(parseMermaid("flowchart LR\n a[b(c)] --> end"), /Parse error/);
    await assert.rejects(parseMermaid("sequenceDiagram\n A=>B"), /Parse error/);
    await assert.rejects(parseMermaid("flowchat LR"), /No diagram type/);
    await assert.rejects(parseMermaid(`flowchart LR\n${"a --> b\n".repeat(502)}`), /Edge limit/);
    await assert.rejects(parseMermaid(`flowchart LR\n a["${"x".repeat(50_000)}"]`), /characters/);
  });
});
