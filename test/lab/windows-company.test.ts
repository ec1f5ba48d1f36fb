import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import { createAuthority } from "../../rig/windows/event-sink";
import { startProxy } from "../../rig/windows/proxy";
import { renderNode } from "../helpers/node-files";
import { patched } from "../helpers/clusters";
import {
  azureVm,
  commandOf,
  facts,
  joinTask,
  moduleLogging,
  productFiles,
  runContainer,
  runScheduler,
  STARTED,
  succeeded,
} from "./windows-support";

const CONFIG = "C:\\Program Files\\containerd\\config.toml";
const CERTS = "C:\\Program Files\\containerd\\certs.d";
const STEPS = "C:\\lab\\steps.log";
/** Wine passes on eight bits of an exit code. */
const RESTART = 3010 % 256;
const accounts = {
  proxy: { username: "CORP\\prõxy", password: "p@ss:/ 日%41-hunter2" },
  registries: { "registry.example.test": { username: "puller", password: "registry-hunter2" } },
};
const encodedAccount = "CORP%5Cpr%C3%B5xy:p%40ss%3A%2F%20%E6%97%A5%2541-hunter2";

const step = (name, script = "") => ({
  name,
  script: `[IO.File]::AppendAllText('${STEPS}', "${name}\`n")\n${script}`,
});
const first = step("first", `Write-Host "é日 $env:HTTPS_PROXY"; [Environment]::CommandLine; exit 3010`);
/** Wine keeps no file's permissions. */
const notingAcls = `function Set-Acl($Path, $Acl) { Set-Fact "acl $(Split-Path -Leaf $Path)" $Acl.GetSecurityDescriptorSddlForm('Access') }\n`;
const thumbprintOf = (pem) => new X509Certificate(pem).fingerprint.replaceAll(":", "");

describe("a Windows node from a baked image, behind a proxy, with a mirror that has its own CA", function () {
  this.timeout(600_000);
  this.bail(true);
  let vm, machine, proxy, own, theirs, extra, csiProxy, prepared;
  const said: string[] = [];

  const nodeOf = (patch = {}) => {
    const company = { proxy: { http: proxy.url }, mirror: { images: "registry.example.test" }, csiProxy };
    return vm.nodeOf(patched({ ...company, trustedCertificates: [own, theirs] }, patch));
  };
  const withSteps = (steps) => ({ pools: { win: { steps } } });
  const stepsRun = () => machine.read(STEPS).split("\n").slice(0, -1);
  const noted = (result) => (said.push(result.stdout, result.stderr, JSON.stringify(commandsOf(result))), result);
  const commandsOf = ({ state }) => [
    state.tasks,
    Object.keys(state.services).map((name) => state.services[name].command),
  ];
  const setUp = async (node) => noted(await machine.run(moduleLogging + notingAcls + commandOf(node, accounts)));
  const job = async (task) =>
    noted((await Promise.all([runContainer(machine, task), runScheduler(machine, moduleLogging)]))[0]);
  const change = (node, given = {}) => job({ kind: "change", node, facts, accounts: given });

  const store = `$store = [Security.Cryptography.X509Certificates.X509Store]::new('Root', 'LocalMachine')
    $store.Open('ReadWrite')`;
  async function trusted() {
    const { stdout } = await machine.run(`${store}; $store.Certificates.Thumbprint`);
    return Object.entries({ own, theirs, extra }).flatMap(([name, pem]) =>
      stdout.includes(thumbprintOf(pem)) ? [name] : [],
    );
  }

  before(async function () {
    // A restart must clear volatile keys, and a real machine's trusted roots are not the tests' to change.
    if (process.platform === "win32") this.skip();
    // Wine takes the first issuer that has the right name.
    const authority = await createAuthority("CN=Company");
    own = authority.certificate;
    [theirs, extra] = [(await createAuthority()).certificate, (await createAuthority()).certificate];
    proxy = await startProxy(accounts.proxy);
    const host = "files.example.test";
    vm = await azureVm({ containers: false }, { host, identity: await authority.issue(host) });
    machine = vm.machine;
    csiProxy = vm.csiProxyFrom("csi-proxy.exe", machine.standIn);
    machine.write(STEPS, "");
    machine.write("C:\\lab\\theirs.crt", theirs);
    machine.write(`${CERTS}\\quay.io\\hosts.toml`, "# the image's");
  });
  after(() => {
    proxy?.close();
    return vm?.dispose();
  });

  it("is baked from rendered files, and keeps the programs and nothing of the node", async () => {
    for (const { path, content } of renderNode(nodeOf(withSteps({ beforeJoin: [first] }))))
      machine.write(path, content);
    const { code, stderr, state } = noted(
      await machine.run(`${store}; $store.Add([Security.Cryptography.X509Certificates.X509Certificate2]::new('C:\\lab\\theirs.crt'))
        $store.Close()
        $env:HTTPS_PROXY = '${proxy.url.replace("//", `//${encodedAccount}@`)}'
        & C:\\hybrid-k8s\\scripts\\bake.ps1; exit $LASTEXITCODE`),
    );
    assert.equal(code, RESTART, stderr);
    assert.deepEqual(machine.changes(), ["Install-WindowsFeature Containers"]);
    assert.deepEqual(
      fs.readdirSync(machine.hostPath("C:\\k")).filter((name) => name.endsWith(".exe")),
      ["csi-proxy.exe", "kube-log-runner.exe", "kubeadm.exe", "kubelet.exe"],
    );
    assert.deepEqual([state.services, state.tasks, stepsRun()], [{}, {}, []]);
    assert.deepEqual(["C:\\hybrid-k8s", "C:\\hybrid-k8s-bake", "C:\\var", CONFIG].filter(machine.exists), []);
    assert.deepEqual(await trusted(), ["theirs"]);
  });

  it("downloads nothing, and goes no further than a step that asks for a restart until Windows has restarted", async () => {
    const requests = vm.mirror.requests.length;
    const node = nodeOf(withSteps({ beforeJoin: [first, step("second")] }));
    for (const attempt of [1, 2]) assert.equal((await setUp(node)).code, RESTART, `${attempt}: ${machine.log()}`);
    assert.equal(vm.mirror.requests.length, requests);
    assert.deepEqual([stepsRun(), machine.startedTasks()], [["first"], []]);
    assert.equal(machine.calls("shutdown")[0][0], "/r");
  });

  it("has run the step from a file with a byte-order mark, and with the proxy's variables", () => {
    assert.equal(machine.read("C:\\hybrid-k8s\\state\\steps\\beforeJoin-first.ps1"), `\uFEFF${first.script}`);
    assert.ok(machine.log().includes(`first: é日 ${proxy.url}\r\n`), machine.log());
  });

  // Before the restart, at which Wine forgets them.
  it("lets only SYSTEM and administrators read the keys of the services that have the proxy", async () => {
    const { stdout } = await machine.run(`foreach ($name in 'containerd', 'kubelet') {
      (Get-Item "HKLM:\\SYSTEM\\CurrentControlSet\\Services\\$name").GetAccessControl().GetSecurityDescriptorSddlForm('Access') }`);
    assert.match(stdout, /^(D:P?\(A;CI;KA;;;SY\)\(A;CI;KA;;;BA\)\n?){2}$/);
  });

  it("goes on after the restart, downloads what its image lacks through the proxy, and joins", async () => {
    await machine.restart();
    const tunnels = proxy.passed.length;
    csiProxy = vm.csiProxyFrom("next.exe", Buffer.concat([machine.standIn, Buffer.from("next")]));
    const slow = { ...step("slow", "'waiting'; Start-Sleep 600"), timeoutSeconds: 1 };
    const node = nodeOf(withSteps({ beforeJoin: [first, step("second")], afterJoin: [step("third"), slow] }));
    prepared = succeeded(await setUp(node)).state;
    assert.deepEqual(stepsRun(), ["first", "second"]);
    assert.deepEqual(proxy.passed.slice(tunnels), [new URL(vm.mirror.base).host]);
    machine.set("token-active");
    succeeded(await machine.run(machine.taskScript(prepared, joinTask)));
    machine.remove(STARTED);
  });

  it("gives containerd and the kubelet the proxy and the accounts, where users cannot read them", async () => {
    const { containerd, kubelet, csiproxy } = prepared.services;
    assert.ok(containerd.environment.includes(`HTTPS_PROXY=${proxy.url.replace("//", `//${encodedAccount}@`)}`));
    assert.match(containerd.environment.at(-1), /^NO_PROXY=.*,192\.0\.2\.1$/);
    assert.deepEqual([kubelet.environment, csiproxy.environment], [containerd.environment, []]);
    assert.match(machine.read(CONFIG), /registry-hunter2/);
    assert.match(machine.read(`${CERTS}\\quay.io\\hosts.toml`), /registry\.example\.test\/v2\/quay\.io/);
    assert.equal(machine.read("C:\\lab\\facts\\acl config.toml"), "D:P(A;;FA;;;SY)(A;;FA;;;BA)");
  });

  it("runs the afterJoin steps in order, and ends one that takes too long", async () => {
    const { code, stderr } = await job({ kind: "after-join" });
    assert.equal(code, 70, stderr);
    assert.match(stderr, /^FAILED StepFailed \(70\): The step slow took more than 1 seconds/);
    assert.equal(stepsRun()[2], "third");
  });

  it("rolls back the proxy, the certificates and the mirror when a changed step fails", async () => {
    const broken = step("second", "$env:HTTP_PROXY\nGet-Item C:\\absent\n'went on'");
    const patch = {
      proxy: { http: "http://127.0.0.1:9" },
      trustedCertificates: [extra],
      mirror: { images: "other.test" },
    };
    const { code, stderr, state } = await change(
      nodeOf({ ...patch, ...withSteps({ beforeJoin: [first, broken] }) }),
      accounts,
    );
    assert.equal(code, 70, stderr);
    assert.match(
      stderr,
      /The step second ended with exit code 1: http:\/\/127\.0\.0\.1:9 Line 3: .*absent.*earlier settings/,
    );
    assert.doesNotMatch(stderr, /went on/);
    assert.deepEqual(state.services.kubelet.environment, prepared.services.kubelet.environment);
    assert.match(machine.read(`${CERTS}\\docker.io\\hosts.toml`), /registry\.example\.test/);
    assert.deepEqual(await trusted(), ["own", "theirs"]);
  });

  it("takes away all that it added, and nothing else, once the description drops it", async () => {
    const starts = () => ["containerd", "kubelet"].map((name) => machine.calls(name).length);
    const earlier = starts();
    const { state } = succeeded(await change(vm.nodeOf({ csiProxy })));
    assert.deepEqual([state.services.containerd.environment, state.services.kubelet.environment], [[], []]);
    assert.deepEqual(starts(), [earlier[0] + 1, earlier[1] + 1]);
    assert.deepEqual(fs.readdirSync(machine.hostPath(CERTS)), ["quay.io"]);
    assert.equal(machine.read(`${CERTS}\\quay.io\\hosts.toml`), "# the image's");
    assert.deepEqual(await trusted(), ["theirs"]);
    assert.deepEqual(
      productFiles(machine).filter((file) => machine.read(file).includes("hunter2")),
      [],
    );
  });

  it("has shown no account in a log, a result or a command line", () => {
    const logs = fs.readdirSync(machine.hostPath("C:\\var\\log"), { recursive: true, encoding: "utf8" });
    const texts = logs.filter((name) => name.endsWith(".log")).map((name) => machine.read(`C:\\var\\log\\${name}`));
    const recorded = fs.readdirSync(machine.hostPath("C:\\lab")).filter((name) => /^(calls|module-logging)/.test(name));
    const all = [...texts, ...said, ...recorded.map((name) => machine.read(`C:\\lab\\${name}`))].join("\n");
    assert.match(all, /registryHosts/, "what cmdlets were handed is among them");
    assert.match(all, /run-step\.ps1/, "the step's own command line is among them");
    assert.doesNotMatch(all, /hunter2|CORP/);
  });
});
