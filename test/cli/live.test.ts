// The commands that need a cluster, against an HTTPS stand-in on loopback that asks for a client certificate.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { json, text } from "node:stream/consumers";
import { createKey, createRequest, signRequest } from "../../rig/providers/certificates";
import { readKubeconfig } from "../../src/cli/kubeconfig";
import { kubeconfigOf } from "../../src/cluster/outputs";
import { configzOf, healthyNode, silent } from "../diagnosis/healthy";
import { newFolder, save } from "../description/file/files";
import { azureCluster, patched, planOf } from "../helpers/clusters";
import { root } from "./command";
import { project } from "./program-support";

const planned = planOf().nodes;
const [master, secondMaster, , linux, , windows] = planned.map(({ name }) => name);
const snapshot = randomBytes(300_000);
const digest = createHash("sha256").update(snapshot).digest("hex");

const programOf = (description) =>
  project({
    "index.js": `const { AzureCluster } = require("pulumi-hybrid-k8s");
      new AzureCluster("other", ${JSON.stringify(azureCluster({ name: "other" }))});
      new AzureCluster("ours", ${JSON.stringify(description)});`,
  });

async function issue(commonName, authority, options = {}) {
  const { privateKeyPem: key } = await createKey({ algorithm: "ECDSA", ecdsaCurve: "P256" });
  const { certPem: cert } = await signRequest({
    certRequestPem: await createRequest({ privateKeyPem: key, subject: { commonName }, ipAddresses: ["127.0.0.1"] }),
    caPrivateKeyPem: authority?.key ?? key,
    caCertPem: authority?.cert,
    isCaCertificate: !authority,
    allowedUses: authority ? ["server_auth", "client_auth"] : ["cert_signing"],
    validityPeriodHours: 9000,
    ...options,
  });
  return { key, cert };
}

describe("hybrid-k8s on a live cluster", function () {
  this.timeout(120_000);
  let server, authority, access, kubeconfig, state;

  const tasks = () => state.jobs.map(({ metadata }) => Object.values(metadata.labels).join(" "));
  const nodeNamed = (name) => planned.find((node) => node.name === name);
  const routes = [
    [/^GET .*\/nodes$/, () => ({ items: Object.values(state.nodes) })],
    [/^GET .*\/nodes\/([^/]+)$/, (name) => state.nodes[name]],
    [/^GET .*\/nodes\/(.+)\/proxy\/configz$/, (name) => ({ kubeletconfig: configzOf(nodeNamed(name)) })],
    [/^GET .*\/proxy\/logs\/csi-proxy\/$/, () => state.csiProxyFolder],
    [/^GET .*\/proxy\/logs\/hybrid-k8s-export\/snapshot.db$/, (response) => state.serve(response)],
    [/^GET (?:\/api\/v1\/pods|.*\/leases|.*\/configmaps)$/, () => ({ items: [] })],
    [/^GET .*\/hybrid-k8s\/configmaps\/snapshots$/, () => state.snapshots && { data: state.snapshots }],
    [/^GET .*\/events$/, () => ({ items: state.events })],
    [/^GET .*\/pods$/, () => ({ items: [{ metadata: { name: "task" }, status: state.podStatus }] })],
    [/^GET .*\/pods\/task\/log$/, () => state.output],
    [/^(?:POST|PUT|PATCH|DELETE) /, () => ({ metadata: { uid: "1" } })],
  ];

  async function answer(request, response) {
    const line = `${request.method} ${request.url.split("?")[0]}`;
    state.methods.add(request.method);
    if (/^POST .*\/jobs$/.test(line)) state.jobs.push(await json(request));
    const [pattern, route] = routes.find(([candidate]) => candidate.test(line)) ?? [];
    const body = route?.(...pattern.exec(line).slice(1), response);
    if (body === response) return;
    response.statusCode = body === undefined ? 404 : 200;
    response.end(typeof body === "string" ? body : JSON.stringify(body ?? {}));
  }

  async function cli(...args) {
    const main = path.join(root, "dist/cli/start.js");
    const env = { ...process.env, KUBECONFIG: kubeconfig };
    const child = (state.child = spawn(process.execPath, [main, ...args], { cwd: root, env }));
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { stdout, stderr, status };
  }

  before(async () => {
    authority = await issue("ca");
    const [serving, admin] = [await issue("api", authority), await issue("admin", authority)];
    server = https.createServer({ ...serving, ca: authority.cert, requestCert: true }, answer).listen(0, "127.0.0.1");
    await once(server, "listening");
    access = {
      server: `https://127.0.0.1:${server.address().port}`,
      caCertificate: authority.cert,
      clientCertificate: admin.cert,
      clientKey: admin.key,
    };
    kubeconfig = save(kubeconfigOf("demo", access), "kubeconfig");
  });
  after(() => server.close());
  beforeEach(() => {
    state = {
      nodes: Object.fromEntries(planned.map((node) => [node.name, healthyNode(node)])),
      csiProxyFolder: '<pre><a href="csi-proxy.log">csi-proxy.log</a></pre>',
      podStatus: { phase: "Succeeded" },
      output: `Saved.\n${digest}  -\n`,
      serve: (response) => response.end(snapshot),
      events: [],
      jobs: [],
      methods: new Set(),
    };
  });

  it("exits 2 on wrong usage, before it asks anything", async () => {
    for (const args of [
      ["backup"],
      ["backup", "--to-store", "--out", "a"],
      ["logs", "a/b"],
      ["logs", linux, "--lines", "0"],
    ])
      assert.equal((await cli(...args)).status, 2, args.join(" "));
    assert.equal(state.methods.size, 0);
  });

  describe("the kubeconfig", () => {
    const variant = (from, to) => save(kubeconfigOf("demo", access).replace(from, to), "kubeconfig");

    it("may be spread over KUBECONFIG's files, and name a key beside it", () => {
      const second = variant(/client-key-data: .*/, "client-key: admin.key");
      fs.writeFileSync(path.join(path.dirname(second), "admin.key"), access.clientKey);
      const KUBECONFIG = [`${second}.absent`, save("current-context: demo", "first"), second].join(path.delimiter);
      assert.deepEqual(readKubeconfig(undefined, { KUBECONFIG }), access);
    });

    it("is read from UTF-16 of either byte order, as other files are", () => {
      const text = kubeconfigOf("demo", access).replaceAll("\n", "\r\n");
      for (const bytes of [Buffer.from(`\uFEFF${text}`, "utf16le"), Buffer.from(text, "utf16le").swap16()])
        assert.deepEqual(readKubeconfig(save(bytes, "kubeconfig")), access);
    });

    it("is refused with the cause, and never quoted", async () => {
      const expired = await issue("admin", authority, { validityPeriodHours: -1 });
      const withUser = (user) => save(kubeconfigOf("demo", { ...access, ...user }), "kubeconfig");
      const refusals = [
        [variant(/client-certificate-data: .*/, "exec: { command: Zq7 }"), /Only a client certificate or a token/],
        [variant(/client-key-data: .*/, "client-key-data: Zq7"), /not valid PEM/],
        [variant("https:", "http:"), /not an https/],
        [variant(/current-context: .*/, "current-context: other"), /no context named "other"/],
        [save("key: [Zq7", "kubeconfig"), /not a kubeconfig/],
        [withUser({ clientKey: expired.key }), /does not belong/],
        [withUser({ clientKey: expired.key, clientCertificate: expired.cert }), /has expired/],
      ];
      for (const [file, cause] of refusals) {
        assert.throws(() => readKubeconfig(file), cause);
        assert.throws(
          () => readKubeconfig(file),
          ({ message }) => !message.includes("Zq7"),
        );
      }
    });
  });

  describe("doctor", () => {
    it("finds nothing in a healthy cluster, and only reads", async () => {
      const { status, stdout } = await cli("doctor", save(azureCluster({ csiProxy: { enabled: true } })), "--json");
      assert.deepEqual([JSON.parse(stdout), status, [...state.methods]], [{ findings: [] }, 0, ["GET"]]);
    });

    it("compares an export, and says which values it could not know", async () => {
      const azure = { resourceGroupName: "[unknown]" };
      const { status, stdout } = await cli(
        "doctor",
        save(azureCluster({ azure, csiProxy: { enabled: true } })),
        "--json",
      );
      const { findings, notes } = JSON.parse(stdout);
      assert.deepEqual([status, findings, notes.map(({ path }) => path)], [0, [], ["azure.resourceGroupName"]]);
    });

    it("compares the chosen cluster of a program", async () => {
      const pools = { lin: { kubelet: { config: { maxPods: 50 } } } };
      const folder = programOf(azureCluster({ csiProxy: { enabled: true }, pools }));
      const { status, stdout, stderr } = await cli("doctor", folder, "--cluster", "ours");
      assert.equal(status, 1, stderr);
      assert.ok(stdout.includes(`nodes.${linux}.kubelet.maxPods\n`), stdout);
      assert.match(stdout, /^7 nodes compared with AzureCluster ours: 2 findings\.$/m);
    });

    it("tells the age of the newest snapshot in the store, or that there is no store", async () => {
      const takenAt = new Date(Date.now() - 200 * 60_000).toISOString();
      state.snapshots = { newest: "its-name", takenAt };
      const s3 = { bucket: "backups", accessKeyId: "id", secretAccessKey: { secret: "key" } };
      const file = save(azureCluster({ etcdSnapshots: { s3 } }));
      const { status, stdout } = await cli("doctor", file);
      assert.match(stdout, /The newest snapshot in the store is 3 h 2\d min old: its-name/);
      const { newestSnapshot } = JSON.parse((await cli("doctor", file, "--json")).stdout);
      assert.deepEqual([status, newestSnapshot.takenAt, Math.floor(newestSnapshot.ageSeconds / 3600)], [0, takenAt, 3]);
      assert.match((await cli("doctor", save(azureCluster()))).stdout, /^There is no store for snapshots/);
    });

    it("exits 1 with each finding's place", async () => {
      state.csiProxyFolder = undefined;
      const description = azureCluster({
        csiProxy: { enabled: true },
        pools: { lin: { count: 1, kubelet: { config: { maxPods: 50 } } } },
      });
      const { status, stdout } = await cli("doctor", save(description), "--kubeconfig", kubeconfig);
      assert.equal(status, 1);
      for (const place of [`${linux}.kubelet.maxPods`, `${windows}.csiProxy`, planned[4].name])
        assert.ok(stdout.includes(`nodes.${place}\n  `), stdout);
    });
  });

  describe("logs", () => {
    it("runs the task with the node's own pause image, and prints no control character", async () => {
      state.output = "==> setup <==\r\n\tdone\x1b[2J\n";
      const { status, stdout } = await cli("logs", linux);
      assert.deepEqual([stdout, status, tasks()], ["==> setup <==\n\tdone\\u{1b}[2J\n", 0, [`logs ${linux}`]]);
      assert.equal(state.jobs[0].spec.template.spec.containers[0].image, "registry.k8s.io/pause:3.9");
    });

    it("gives the last report of a node that never joined, and where its log is", async () => {
      state.nodes = {};
      state.events = [{ metadata: { creationTimestamp: "2030" }, message: "FAILED DownloadFailed" }];
      const { status, stdout } = await cli("logs", windows, "--file", save(azureCluster()));
      assert.deepEqual([status, tasks()], [1, []]);
      assert.match(stdout, /not in the cluster[^]*DownloadFailed[^]*RunPowerShellScript.*setup\.log/);
      assert.doesNotMatch(stdout, /Linux|vSphere/);
    });

    it("takes from a program where the log of a node that never joined is", async () => {
      state.nodes = {};
      const { stdout, stderr } = await cli("logs", windows, "--file", programOf(azureCluster()), "--cluster", "ours");
      assert.match(stdout, /not in the cluster[^]*RunPowerShellScript.*setup\.log/, stderr);
      assert.doesNotMatch(stdout, /Linux|vSphere/);
    });

    it("does not wait for a silent node", async () => {
      state.nodes = patched(state.nodes, { [linux]: silent });
      const { status, stdout } = await cli("logs", linux, "--json");
      assert.deepEqual([status, tasks()], [1, []]);
      assert.match(JSON.parse(stdout).advice, /On Azure: az .* -g 'demo' .*\/var\/log\/hybrid-k8s-setup\.log'$/);
    });
  });

  describe("backup", () => {
    let folder, out;
    beforeEach(() => (out = path.join((folder = newFolder()), "etcd.db")));

    it("copies a Ready master's snapshot to a private file, and drops the export", async () => {
      state.nodes = patched(state.nodes, { [master]: silent });
      const { status, stdout } = await cli("backup", "--out", out, "--json");
      assert.deepEqual([status, JSON.parse(stdout).sha256, fs.readdirSync(folder)], [0, digest, ["etcd.db"]]);
      assert.ok(fs.readFileSync(out).equals(snapshot));
      if (process.platform !== "win32") assert.equal(fs.statSync(out).mode & 0o777, 0o600);
      assert.deepEqual(tasks(), [`export-snapshot ${secondMaster}`, `drop-export ${secondMaster}`]);
    });

    it("has a Ready master send one to the store, and prints its name", async () => {
      const name = "20270101T060000Z-on-request-3f2a9c01b7de";
      state.nodes = patched(state.nodes, { [master]: silent });
      state.output = `Sent.\n${name}\n`;
      const { status, stdout } = await cli("backup", "--to-store", "--json");
      assert.deepEqual([status, JSON.parse(stdout)], [0, { snapshot: name, node: secondMaster }]);
      assert.deepEqual(tasks(), [`store-snapshot ${secondMaster}`]);

      state.podStatus = { phase: "Failed", message: "The store is full." };
      const failed = await cli("backup", "--to-store");
      assert.deepEqual([failed.status, failed.stderr.includes("The store is full.")], [1, true]);
    });

    const begin = (response, then) => (response.write(snapshot.subarray(0, 999), then), response);
    const failures = {
      "the digest differs": [{ serve: (response) => response.end("other") }, /SHA-256/],
      "the connection breaks": [{ serve: (response) => begin(response, () => response.destroy()) }, /not be copied/],
      "it is interrupted": [{ serve: (response) => begin(response, () => state.child.kill("SIGINT")) }, /interrupted/],
      "the task fails": [{ podStatus: { phase: "Failed", message: "No etcd." } }, /No etcd.*Delete \/var\/log/],
    };
    for (const [title, [change, cause]] of Object.entries(failures)) {
      it(`leaves no file, and drops the export, when ${title}`, async () => {
        Object.assign(state, change);
        const { status, stderr } = await cli("backup", "--out", out);
        assert.match(stderr, cause);
        assert.deepEqual([status, fs.readdirSync(folder), tasks().at(-1)], [1, [], `drop-export ${master}`]);
      });
    }

    it("overwrites no file, even one that appears meanwhile", async () => {
      state.serve = (response) => (fs.writeFileSync(out, "mine"), response.end(snapshot));
      for (const run of ["during", "before"]) {
        assert.match((await cli("backup", "--out", out)).stderr, /never overwritten/, run);
        assert.deepEqual(
          [fs.readFileSync(out, "utf8"), fs.readdirSync(folder), tasks().length],
          ["mine", ["etcd.db"], 2],
        );
      }
    });
  });
});
