import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { stringify } from "yaml";
import { createKey, createRequest, signRequest } from "../rig/providers/certificates";
import { root } from "./cli/command";
import { azureCluster, azureNodePool, vsphereCluster, vsphereNodePool } from "./helpers/clusters";

async function kubeconfig(): Promise<string> {
  const { privateKeyPem } = await createKey({ algorithm: "ECDSA", ecdsaCurve: "P256" });
  const certRequestPem = await createRequest({ privateKeyPem, subject: { commonName: "ca" } });
  const use = { isCaCertificate: true, allowedUses: ["cert_signing"], validityPeriodHours: 1 };
  const { certPem } = await signRequest({ certRequestPem, caPrivateKeyPem: privateKeyPem, ...use });
  return stringify({
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    clusters: [{ name: "c", cluster: { server: "https://127.0.0.1", "certificate-authority-data": btoa(certPem) } }],
    users: [{ name: "u", user: { token: "token" } }],
  });
}

/** zod adds these when it is loaded, for all its copies in a process to share. It keeps any that it finds. */
const zodsOwn = ["globalThis.__zod_globalConfig", "globalThis.__zod_globalRegistry"];

describe("a program that creates every component of the built package", () => {
  let observed;
  before(async () => {
    const small = { controlPlane: { count: 1 }, pools: { lin: { count: 1 }, win: { count: 1 } } };
    const joining = { cluster: { kubeconfig: await kubeconfig() }, pool: { count: 1 } };
    const components = Object.entries({
      AzureCluster: azureCluster(small),
      AzureNodePool: azureNodePool(joining),
      VSphereCluster: vsphereCluster(small),
      VSphereNodePool: vsphereNodePool({ ...joining, name: "other" }),
      CoreDns: { serviceIp: "10.96.0.10" },
    });
    const args = [path.join(__dirname, "no-globals-program.cjs"), JSON.stringify([root, components])];
    const output = execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" });
    observed = JSON.parse(output.trim().split("\n").at(-1)!);
  });

  it("finds its globals, Error's settings and Pulumi's logger as they were, meanwhile and afterwards", () => {
    assert.deepEqual(
      observed.changed.filter((key) => !zodsOwn.includes(key)),
      [],
    );
  });

  it("has its transformations see each Azure node's resources with all their properties", () => {
    for (const { found, expected } of observed.properties) {
      assert.ok(expected.includes("provisioningState"));
      assert.deepEqual(
        found.map((keys) => keys.toSorted()),
        Array(4).fill(expected.toSorted()),
      );
    }
  });
});
