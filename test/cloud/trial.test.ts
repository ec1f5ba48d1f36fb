import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { freePorts } from "../../rig/api-server";
import { differences } from "../../rig/cloud-identity";
import { runTrial } from "../../rig/cloud-trial";
import { probeScript } from "../../rig/cloud-workload";
import { serveApi } from "../../rig/cluster/api-server";
import { ObjectStore } from "../../rig/cluster/objects";
import { createKey, createRequest, signRequest } from "../../rig/providers/certificates";
import { kubeconfigOf } from "../../src/cluster/outputs";
import { requireTool } from "../helpers/tools";
import { deletionsIn, initialised, playNode } from "./support";

async function serve(objects) {
  const { privateKeyPem } = await createKey({ algorithm: "ECDSA", ecdsaCurve: "P256" });
  const sign = async (commonName, options) => {
    const certRequestPem = await createRequest({ privateKeyPem, subject: { commonName } });
    return (await signRequest({ certRequestPem, caPrivateKeyPem: privateKeyPem, validityPeriodHours: 1, ...options }))
      .certPem;
  };
  const caCertPem = await sign("ca", { isCaCertificate: true, allowedUses: ["cert_signing"] });
  const clientCertificate = await sign("admin", { caCertPem, allowedUses: ["digital_signature", "client_auth"] });
  const [port] = await freePorts(1);
  const { close } = await serveApi(objects, { caCertPem, caPrivateKeyPem: privateKeyPem }, "127.0.0.1", port);
  const access = {
    server: `https://127.0.0.1:${port}`,
    caCertificate: caCertPem,
    clientCertificate,
    clientKey: privateKeyPem,
  };
  return { close, kubeconfig: kubeconfigOf("test", access) };
}

const vm = {
  name: "win-0",
  address: "192.0.2.50",
  uuid: "42010203-0405-0607-0809-0a0b0c0d0e0f",
  zone: "a",
  region: "north",
};
const output = {
  name: "win-0",
  os: "windows",
  addresses: ["192.0.2.50"],
  providerId: `vsphere://${vm.uuid}`,
  zone: "a",
  region: "north",
};

const refuse = () => Promise.reject(new Error("refused"));

/** `destroys` holds, for each call of destroy, what had been deleted from the cluster by then. */
async function trial({
  status = { phase: "Succeeded" },
  up,
  destroy,
  keepsVolume,
  patienceSeconds = 20,
  interrupts,
  node,
  nodes,
}) {
  const interrupt = new AbortController();
  const objects = new ObjectStore(() => {
    if (interrupts && objects.list({ resource: "pods" })[0]?.status) interrupt.abort(new Error("Interrupted."));
  });
  for (const name of ["default", "kube-system"]) objects.put({ resource: "namespaces", name }, {});
  objects.put(
    { resource: "services", namespace: "kube-system", name: "kube-dns" },
    { spec: { clusterIP: "10.0.0.10" } },
  );
  const event = { type: "Warning", reason: "FailedMount", message: "no disk" };
  objects.put({ resource: "events", namespace: "default", name: "one" }, event);
  if (node) objects.put({ resource: "nodes", name: "win-0" }, node);
  const api = await serve(objects);
  const stopNode = playNode(objects, status, { keepsVolume });
  const [destroys, lines] = [[], []];
  const stack = {
    up: async () => up?.(),
    kubeconfig: async () => api.kubeconfig,
    nodes: async () => nodes,
    destroy: async () => (destroys.push(deletionsIn(objects)), destroy?.(destroys.length)),
  };
  try {
    const result = await runTrial({
      stack,
      interrupt: interrupt.signal,
      log: (line) => lines.push(line),
      windowsVersion: "2025",
      checksIdentity: nodes !== undefined,
      patienceSeconds,
    });
    const pod = objects.writes.find(({ resource }) => resource === "pods")?.object;
    return { ...result, destroys, pod, log: lines.join("\n") };
  } finally {
    stopNode();
    api.close();
  }
}

describe("the cloud test's steps, against a stand-in cluster", () => {
  const everything = ["pods", "persistentvolumeclaims", "persistentvolumes"];

  it("destroy the stack only once the pod, its claim and its volume are gone", async () => {
    const { passed, failed, destroys } = await trial({});
    assert.deepEqual({ passed, failed, destroys }, { passed: 4, failed: 0, destroys: [everything] });
  });

  it("run the pod on the cluster's Windows release", async () => {
    const { spec } = (await trial({})).pod;
    assert.deepEqual([spec.runtimeClassName, spec.containers[0].image.split(":")[1]], ["windows-2025", "ltsc2025"]);
  });

  it("pass a Windows Node that agrees with the outputs, and say when it had no zone to compare", async () => {
    const nodes = { "win-0": { ...output, zone: undefined }, "lin-0": { name: "lin-0", os: "linux" } };
    const { passed, failed, log } = await trial({ node: initialised(vm), nodes });
    assert.deepEqual({ passed, failed }, { passed: 5, failed: 0 });
    assert.match(log, /win-0: 192.0.2.50, vsphere:.*zone NOT CHECKED/);
  });

  it("fail on a Node that differs, is absent or is in no output, and clean up", async () => {
    const cases = [
      [{ node: initialised({ ...vm, zone: "b" }), nodes: { output } }, /win-0: its zone is b, and the outputs say a/],
      [{ nodes: { output } }, /win-0: .*not found/],
      [{ nodes: {} }, /no Windows node/],
    ];
    for (const [given, message] of cases) {
      const { log, destroys } = await trial({ ...given, patienceSeconds: 0.2 });
      assert.match(log.split("FAILED: Windows Nodes")[1], message);
      assert.equal(destroys.length, 1);
    }
  }).timeout(30_000);

  it("destroy what a failed `up` left", async () => {
    const { failed, destroys } = await trial({ up: refuse });
    assert.deepEqual({ failed, destroys }, { failed: 1, destroys: [[]] });
  });

  it("show the status and the warnings of a pod that never succeeds, and clean up", async () => {
    const { log, destroys } = await trial({ status: { phase: "Pending" }, patienceSeconds: 1 });
    assert.match(log, /FAILED: a Windows pod[^]*Pending[^]*FailedMount: no disk/);
    assert.deepEqual(destroys[0].slice(0, 2), everything.slice(0, 2));
  });

  it("clean up after an interruption", async () => {
    const { log, destroys } = await trial({ status: { phase: "Pending" }, interrupts: true });
    assert.match(log, /FAILED: a Windows pod.*\nInterrupted/);
    assert.deepEqual(destroys, [everything]);
  });

  it("fail on a volume that stays, and still destroy", async () => {
    const { log, destroyed } = await trial({ keepsVolume: true, patienceSeconds: 1 });
    assert.match(log, /FAILED: the volume goes/);
    assert.ok(destroyed);
  });

  it("try a refused destroy once more, and own up if that fails too", async () => {
    assert.equal((await trial({ destroy: (attempt) => attempt === 1 && refuse() })).failed, 0);
    const { failed, destroyed } = await trial({ destroy: refuse });
    assert.deepEqual({ failed, destroyed }, { failed: 1, destroyed: false });
  });
});

describe("the cloud test's comparison of a Node with its output", () => {
  const cases = [
    ["nothing where they agree", {}, []],
    ["a pod network's address", { address: "10.244.7.2" }, ["internal address", "external address"]],
    ["a byte-swapped UUID", { uuid: "03020142-0504-0706-0809-0a0b0c0d0e0f" }, ["provider id"]],
    ["a host name in capitals", { name: "WIN-0" }, ["host name"]],
    ["missing labels", { zone: undefined, region: undefined }, ["zone", "region"]],
  ];
  for (const [what, change, expected] of cases) {
    it(`finds ${what}`, () => {
      const found = differences(output, initialised({ ...vm, ...change }));
      assert.deepEqual(
        found.map((line) => /its (.*) is /.exec(line)[1]),
        expected,
      );
    });
  }

  it("does not take two missing addresses for agreement", () => {
    assert.match(differences({ ...output, addresses: [] }, { metadata: {} }).join(), /internal address is missing/);
  });
});

describe("the cloud test's pod script, on PowerShell 7", function () {
  this.timeout(120_000);

  it("succeeds only with the Service's address and a volume", async function () {
    const pwsh = await requireTool(this, "pwsh");
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-"));
    const run = (changes) => {
      const quiet = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
      const env = {
        ...process.env,
        ...quiet,
        SERVICE_NAME: "localhost",
        SERVICE_IP: "127.0.0.1",
        VOLUME: folder,
        ...changes,
      };
      return spawnSync(pwsh, ["-NoProfile", "-NonInteractive", "-Command", probeScript], { env }).status;
    };
    try {
      assert.deepEqual([{}, { SERVICE_IP: "127.0.0.2" }, { VOLUME: path.join(folder, "none") }].map(run), [0, 1, 1]);
      assert.deepEqual(fs.readdirSync(folder), ["proof.txt"]);
    } finally {
      fs.rmSync(folder, { recursive: true });
    }
  });
});
