import assert from "node:assert/strict";
import fs from "node:fs";
import fc from "fast-check";
import { InvalidFileError, readClusterFile } from "../../../src/description/file";
import { readDocument } from "../../../src/description/file/document";
import { platforms } from "../../../src/platforms";
import { seeded } from "../../helpers/clusters";
import { newFolder, save } from "./files";

const readFile = (file) => readClusterFile(file, platforms, (value) => ({ value, warnings: [] })).checked.value;
const read = (content, name?) => readFile(save(content, name));

function refusalOf(file) {
  try {
    readFile(file);
  } catch (error) {
    if (error instanceof InvalidFileError) return error;
    throw error;
  }
  assert.fail("the file was accepted");
}
const refusal = (content, name?) => refusalOf(save(content, name));

describe("reading a file", () => {
  const text = "name: demo\nazure:\n  tags:\n    owner: Zoë\n";
  const utf16 = (content) => Buffer.from(content, "utf16le");
  const savedAs = {
    "UTF-8 with a byte-order mark": `\uFEFF${text}`,
    CRLF: text.replaceAll("\n", "\r\n"),
    "CR alone": text.replaceAll("\n", "\r"),
    "UTF-16LE": utf16(`\uFEFF${text.replaceAll("\n", "\r\n")}`),
    "UTF-16BE": utf16(`\uFEFF${text}`).swap16(),
    "UTF-16LE without a mark": utf16(text),
    "UTF-16BE without a mark": utf16(text).swap16(),
    "one document between markers": `---\n${text}---\n`,
    "a legacy code page in a comment": Buffer.concat([Buffer.from("# caf\xe9\n", "latin1"), Buffer.from(text)]),
    "JSON indented with tabs": '{\n\t"name":"demo",\n\t"azure": {"tags": {"owner": "Zo\\u00eb"}}\n}',
  };
  for (const [form, content] of Object.entries(savedAs)) {
    it(`reads ${form} like a clean file`, () => {
      assert.deepEqual(read(content), { name: "demo", azure: { tags: { owner: "Zoë" } } });
    });
  }

  it("reads JSON with comments and trailing commas, and leaves slashes in text alone", () => {
    const json = '// top\n{\n "a": "https://x/*y*/ //z", // why\n /* "b": 1,\n */ "c": ["d",],\n}';
    assert.deepEqual(read(json, "cluster.json"), { a: "https://x/*y*/ //z", c: ["d"] });
  });

  it("reads any JSON as JSON.parse does", () => {
    const word = fc.string({ unit: "grapheme" }).filter((value) => value !== "__proto__" && !value.includes("\uFFFD"));
    const maps = fc.dictionary(word, fc.oneof(word, fc.integer(), fc.boolean(), fc.array(word)));
    const property = fc.property(maps, fc.constantFrom("", "\t", "  "), (map, indent) => {
      const json = JSON.stringify(map, null, indent);
      assert.deepEqual(readDocument(save(json, "a.json"), ({ value }) => value).value, JSON.parse(json));
    });
    fc.assert(property, seeded);
  });

  it("merges maps, with a map's own keys first and earlier maps before later ones", () => {
    const { c } = read("a: &a { x: a, y: a }\nb: &b { y: b, z: b }\nc:\n  x: c\n  <<: [*a, *b]\n  z: c\n");
    assert.deepEqual(c, { x: "c", y: "a", z: "c" });
  });

  it("names both lines of a repeated key, however it is spelt", () => {
    assert.deepEqual(refusal('labels:\n  1: a\n  b: c\n  "1": d\n').problems, [
      { path: ["labels", "1"], line: 4, message: "This key is repeated: it is also on line 2. Keep one of them." },
    ]);
  });

  for (const written of [
    "*Zq7",
    "!Zq7 x",
    "&Zq7",
    '"Zq7\\q"',
    "@Zq7",
    "Zq7: a: b",
    "{Zq7}",
    "[Zq7]",
    "|Zq7",
    "'Zq7'x",
  ]) {
    it(`refuses the password ${written} at its line, without repeating it`, () => {
      const { problems, message } = refusal(`name: demo\nadmin:\n  windowsPassword: ${written}\n`);
      assert.equal(problems[0].line, 3);
      assert.doesNotMatch(message, /Zq7/);
    });
  }

  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(", ")}]`);
  const refused = {
    "an empty file": ["# nothing\n", /is empty/],
    "a list": ["- a\n", /must hold a map/],
    "two documents": ["a: b\n---\nc: d\n", /:2\n.*second YAML document/],
    "tabs as indentation": ["a:\n\tb: c\n", /:2\n.*tabs/],
    "a legacy code page in a value": [Buffer.from("a: b\nc: caf\xe9\n", "latin1"), /:2\n.*UTF-8/],
    "a Markdown fence": ["```yaml\na: b\n```\n", /:1\n.*code fence/],
    "a no-break space after a key": ["a:\u00A0b\nc: d\n", /:1\n.*no-break/],
    "JSON that lacks a comma": ['{\n  "a": "b"\n  "c": "d"\n}', /:3\n.*comma/],
    "a binary file": [Buffer.from([0x50, 0x4b, 3, 4, 0, 0]), /not UTF-8/],
    "aliases that multiply": [`a0: &a0 x\n${bomb.join("\n")}`, /limit of 100,000 values/],
    "aliases of a long text": [`a: &a ${"x".repeat(1e6)}\nb: [${Array(6).fill("*a").join(", ")}]`, /or 5 MB/],
    "an alias inside itself": ["a: &a [*a]\n", /contains itself/],
    "a merge of itself": ["a: &a { <<: *a }\n", /contains itself/],
    "deep nesting": [`a: ${"[".repeat(100_000)}`, /more than 64 deep/],
    "a key that JavaScript reserves": ["__proto__: { a: b }\n", /reserves this key/],
  };
  for (const [what, [content, expected]] of Object.entries(refused)) {
    it(`refuses ${what}`, () => assert.match(refusal(content).message, expected));
  }

  it("reads 5 MB, and refuses a larger file by its size", () => {
    const file = save(`a: b\n#`.padEnd(5 * 1024 * 1024, "x"));
    assert.deepEqual(readFile(file), { a: "b" });
    fs.appendFileSync(file, "x");
    assert.match(refusalOf(file).message, /limit of 5 MB/);
  });

  it("says when the path is missing or a folder", () => {
    assert.match(refusalOf(`${newFolder()}/absent.yaml`).message, /absent\.yaml\n.*no such file/);
    assert.match(refusalOf(newFolder()).message, /is a folder/);
  });

  describe("bare values", () => {
    it("keeps the written text where text is wanted", () => {
      const digest = "1234567890".repeat(7).slice(0, 64);
      const pool = "{ windowsVersion: 2022, zones: [1], labels: { a: 010, count: 1e3, c: True, d: , 1.10: no } }";
      assert.deepEqual(read(`kubernetesVersion: 1.30\ncsiProxy: { sha256: ${digest} }\npools: { win: ${pool} }`), {
        kubernetesVersion: "1.30",
        csiProxy: { sha256: digest },
        pools: {
          win: {
            windowsVersion: "2022",
            zones: ["1"],
            labels: { a: "010", count: "1e3", c: "True", d: "", "1.10": "no" },
          },
        },
      });
    });

    it("gives numbers and booleans where they are wanted, whatever a pool is named", () => {
      const yaml =
        "pools: { labels: { count: 03, spot: true, spotMaxPrice: 0.50, kubelet: { config: { maxPods: 50 } } } }";
      assert.deepEqual(read(yaml).pools.labels, {
        count: 3,
        spot: true,
        spotMaxPrice: 0.5,
        kubelet: { config: { maxPods: 50 } },
      });
    });

    it("warns that an empty count means one node", () => {
      const { warnings } = readClusterFile(save("pools:\n  win:\n    count:\n"), platforms, () => ({ warnings: [] }));
      assert.deepEqual(
        warnings.map(({ path, line }) => [path.join("."), line]),
        [["pools.win.count", 3]],
      );
    });

    it("refuses a number that has two readings", () => {
      const { problems } = refusal("pools: { a: { count: 010 } }\naddons: { calico: { values: { tag: 3.30, n: 2 } } }");
      assert.deepEqual(
        problems.map(({ path }) => path.join(".")),
        ["pools.a.count", "addons.calico.values.tag"],
      );
    });
  });
});
