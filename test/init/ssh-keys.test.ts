import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { readPublicKeys } from "../../src/init/ssh-keys";
import { sshKey } from "../helpers/clusters";
import { initProject, keyFile } from "./support";

const { privateKey, publicKey } = generateKeyPairSync("ed25519", {
  privateKeyEncoding: { type: "pkcs8", format: "pem" },
  publicKeyEncoding: { type: "spki", format: "pem" },
});

describe("a key file", () => {
  it("reads alike however it was saved", () => {
    const saved = [
      sshKey,
      `\uFEFF${sshKey}\r\n\r\n`,
      Buffer.from(`\uFEFF${sshKey}\r\n`, "utf16le"),
      `# Mine\n  ${sshKey.replaceAll(" ", "\t")}  \n`,
    ];
    for (const content of saved) assert.deepEqual(readPublicKeys(keyFile(content)), [sshKey]);
  });

  it("may have a comment in a legacy code page", async () => {
    const file = keyFile(Buffer.from(`${sshKey} Jos\xe9`, "latin1"));
    const { files } = await initProject({ platform: "azure" }, { "ssh-key": file });
    assert.ok(files["cluster.yaml"].includes(`${sshKey} Jos?`));
  });

  it("gives each of its keys", () => {
    assert.deepEqual(readPublicKeys(keyFile(`${sshKey}\n${sshKey}2\n`)), [sshKey, `${sshKey}2`]);
  });

  it("is refused with its cause", () => {
    assert.throws(() => readPublicKeys(keyFile("\n")), /holds no key/);
    assert.throws(() => readPublicKeys(keyFile(publicKey)), /ssh-keygen -i/);
    assert.throws(() => readPublicKeys(keyFile(`\n${sshKey.slice(0, 40)}`)), /id\.pub:2\s+This is not a whole/);
  });

  it("is not repeated if it is private, or is given in the place of a path", async () => {
    const body = privateKey.split("\n")[1];
    const putty = `PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n${body}\n`;
    for (const given of [keyFile(privateKey), keyFile(`${sshKey}\n${privateKey}`), keyFile(putty), privateKey]) {
      await assert.rejects(
        initProject({ platform: "azure" }, { "ssh-key": given }),
        ({ message }) => /--ssh-key: .*This is a private key/.test(message) && !message.includes(body),
      );
    }
  });
});
