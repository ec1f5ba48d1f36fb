import assert from "node:assert/strict";
import { importFile } from "../../src/cli/import";
import { apimodel, linuxPool } from "../apimodel/support";
import { save } from "../description/file/files";

describe("the notes that import prints", () => {
  const pool = { ...linuxPool, diskSizesGB: [128], dataDiskCachingType: "ReadOnly" };
  const run = (options?) =>
    importFile(save(apimodel({ agentPoolProfiles: [pool, { ...pool, name: "two" }] }), "model.json"), options);

  it("lists what to decide, then what changes, and counts the rest", () => {
    const { remarks, json } = run();
    const text = remarks.join("\n");
    assert.match(text, /^To decide[^]*no data is copied[^]*\nWhat behaves differently[^]*Calico/);
    const hidden = json.notes.filter(({ rank }) => rank === "harmless");
    assert.ok(hidden.some(({ path }) => path.endsWith("dataDiskCachingType")));
    assert.match(remarks.at(-1), new RegExp(`^Not shown: ${hidden.length} harmless notes.*--all-notes`));
    assert.doesNotMatch(text, /dataDiskCachingType/);
  });

  it("shows every note of the JSON when asked, and a repeated message once", () => {
    const { remarks, json } = run({ allNotes: true });
    const text = remarks.join("\n");
    for (const { path, message } of json.notes) assert.ok(text.includes(path) && text.includes(message), path);
    assert.match(text, /\.0\.diskSizesGB\nnote: .*\.1\.diskSizesGB\n {2}This is left out/);
  });
});
