import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { readText } from "../../../src/description/file/text";
import { seeded } from "../../helpers/clusters";
import { save } from "./files";

const encoders = {
  "UTF-8": (text: string) => Buffer.from(text),
  "UTF-16LE": (text: string) => Buffer.from(text, "utf16le"),
  "UTF-16BE": (text: string) => Buffer.from(text, "utf16le").swap16(),
};

describe("a file's text", () => {
  const anyScript = fc.string({ unit: "grapheme", maxLength: 12 });
  const lines = fc.array(fc.tuple(fc.constantFrom("# ", "name: ", "- ", "  a: "), anyScript), { minLength: 1 });
  const texts = lines.map((all) => all.map((parts) => `${parts.join("")}\n`).join(""));

  for (const [encoding, encode] of Object.entries(encoders)) {
    it(`is read from ${encoding}, with or without a byte-order mark, however short and in any script`, () => {
      const property = fc.property(texts, fc.constantFrom("", "\uFEFF"), (text, mark) => {
        assert.equal(readText(save(encode(mark + text))), text);
      });
      fc.assert(property, { ...seeded, examples: ["", "{}", "a: é"].map((text): [string, ""] => [text, ""]) });
    });
  }

  it("keeps its UTF-8 beside bytes of a legacy code page", () => {
    const bytes = Buffer.concat([Buffer.from("# caf\xe9\n", "latin1"), Buffer.from("a: Zoë\n")]);
    assert.equal(readText(save(bytes)), "# caf\uFFFD\na: Zoë\n");
  });

  // U+2500 has its zero byte where an ASCII character of the other byte order has.
  const ruled = `# ${"\u2500".repeat(100)}\nname: demo\n`;

  it("is read in the right byte order though it starts with a ruler of box-drawing characters", () => {
    for (const encode of Object.values(encoders))
      for (const mark of ["", "\uFEFF"]) assert.equal(readText(save(encode(mark + ruled))), ruled);
  });

  for (const [what, bytes] of Object.entries({
    "UTF-32": Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0]),
    "UTF-8 with a NUL": Buffer.from("name: demo\0\n"),
    "a compressed file": gzipSync("name: demo\n"),
  })) {
    it(`is refused for ${what}, with the fix`, () => {
      assert.throws(() => readText(save(bytes)), /Save it as UTF-8/);
    });
  }
});
