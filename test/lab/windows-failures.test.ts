import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { archiveOf, sha256 } from "../../rig/windows/mirror";
import { runCommandScript } from "../../src/platforms/azure/bootstrap";
import { slowInLab as slow } from "../helpers/quick";
import {
  assertNoSecret,
  azureVm,
  commandOf,
  customDataPath,
  facts,
  joinTask,
  productFiles,
  servicesOf,
  succeeded,
  token,
} from "./windows-support";

const manual = fs.readFileSync(path.resolve(__dirname, "../../docs/windows.md"), "utf8");
const exitCodes = Object.fromEntries(
  [...manual.matchAll(/^\| (\d+) +\| `(\w+)`/gm)].map(([, code, name]) => [name, Number(code)]),
);

/** Takes a new VM through setup and the join, and says how it ends up. */
async function setUp(run) {
  const vm = await azureVm();
  const { machine } = vm;
  try {
    const csiProxy = vm.csiProxyFrom("csi-proxy.tar.gz", archiveOf(machine.standIn, "csi-proxy.exe"));
    const command = succeeded(await run(machine, commandOf(vm.nodeOf({ csiProxy, windows: { openSsh: true } }))));
    machine.set("token-active");
    const task = succeeded(await run(machine, machine.taskScript(command.state, joinTask)));
    assert.doesNotMatch(machine.log(), /FAILED/);
    const outcome = [command.state, task.state, productFiles(machine), machine.calls("kubelet").at(-1)];
    return { outcome: [...outcome, machine.changes()], killedAt: [command.killedAt, task.killedAt].flat() };
  } finally {
    await vm.dispose();
  }
}

const runCommand = (node) => runCommandScript(node, { facts });
const setUpKilled = () => setUp((machine, script) => machine.runKilledAtEachStep(script));

describe("Windows setup", function () {
  this.timeout(1_200_000);
  let killing;

  // The longest test runs beside the others, except on real Windows, where there is only one machine.
  before(() => {
    if (process.platform !== "win32" && !slow.isLeftOut) (killing = setUpKilled()).catch(() => undefined);
  });
  after(() => killing?.catch(() => undefined));

  // One machine meets the failures in the order of setup's steps, so each run also carries on from a failed one.
  describe("when something fails", function () {
    this.timeout(600_000);
    let vm, machine, working;

    before(async () => {
      vm = await azureVm();
      machine = vm.machine;
      working = { csiProxy: vm.csiProxyFrom("csi-proxy.exe", machine.standIn) };
    });
    after(() => vm?.dispose());

    async function fails(name, cause, patch = working, scriptOf = commandOf) {
      const { code, stdout, stderr } = await machine.run(scriptOf(vm.nodeOf(patch)));
      assert.match(
        stderr || machine.log().trim().split("\n").at(-1).replace(/^\S+ /, ""),
        new RegExp(`^FAILED ${name} \\(${exitCodes[name]}\\): .*${cause.source}`),
      );
      assert.equal(code, exitCodes[name]);
      assertNoSecret(stdout + stderr + machine.log());
    }
    async function failsWith(part, name, cause, patch = working) {
      machine.set(`fail-${part}`);
      await fails(name, cause, patch).finally(() => machine.set(`fail-${part}`, false));
    }

    it("gives BadSettings for damaged custom data", async () => {
      const intact = fs.readFileSync(machine.hostPath(customDataPath));
      machine.write(customDataPath, token);
      await fails("BadSettings", /CustomData\.bin/).finally(() => machine.write(customDataPath, intact));
    });

    it("gives UnsupportedSystem from the Run Command for another version of Windows", () =>
      fails("UnsupportedSystem", /10\.0\.20348.*2025/, { pools: { win: { windowsVersion: "2025" } } }, runCommand));

    it("gives FeatureFailed from the Run Command when Windows cannot install it", async () => {
      machine.write("C:\\lab\\facts\\Containers", "Available");
      machine.set("fail-Install-WindowsFeature");
      await fails("FeatureFailed", /was refused/, working, runCommand).finally(() =>
        machine.write("C:\\lab\\facts\\Containers", "Installed"),
      );
    });

    it("gives UpdatesFailed when the policy cannot be written", async () => {
      // Windows refuses a lasting key under a volatile one.
      const key = "SOFTWARE\\Policies\\Microsoft\\Windows\\WindowsUpdate";
      const registry = "[Microsoft.Win32.Registry]::LocalMachine";
      const remove = `${registry}.DeleteSubKeyTree('${key}', $false)`;
      const parent = `${registry}.CreateSubKey('${path.win32.dirname(key)}')`;
      succeeded(
        await machine.run(`${remove}; ${parent}.CreateSubKey('WindowsUpdate', 'Default', 'Volatile').Dispose()`),
      );
      await fails("UpdatesFailed", /SetValue/).finally(() => machine.run(remove));
    });

    it("gives DiskFailed when C: cannot grow", () => failsWith("Resize-Partition", "DiskFailed", /was refused/));

    it("gives Unexpected, and logs where, when a file is in a folder's place", async () => {
      machine.write("C:\\k", "");
      await fails("Unexpected", /C:\\k/).finally(() => machine.remove("C:\\k"));
      assert.match(machine.log(), /at Sync-Directories, C:\\hybrid-k8s\\scripts\\node\.ps1/);
    });

    it("gives DownloadFailed for a missing file, after six attempts", async () => {
      const url = working.csiProxy.url.replace("csi-proxy", "missing");
      await fails("DownloadFailed", /missing\.exe.*404/, { csiProxy: { ...working.csiProxy, url } });
      assert.equal(vm.mirror.requests.filter((request) => request.startsWith("/missing.exe")).length, 6);
    });

    it("gives ChecksumMismatch for another file, and does not install it", async () => {
      const csiProxy = { ...working.csiProxy, sha256: sha256("other") };
      await fails("ChecksumMismatch", new RegExp(`${sha256(machine.standIn)}, not ${sha256("other")}`), { csiProxy });
      assert.ok(!machine.exists("C:\\k\\csi-proxy.exe"));
    });

    it("gives BadArchive for a damaged archive", () =>
      fails("BadArchive", /Cannot unpack \S+\/a\.zip/, { csiProxy: vm.csiProxyFrom("a.zip", "not an archive") }));

    it("gives OpenSshFailed when Windows cannot add it", () =>
      failsWith("Add-WindowsCapability", "OpenSshFailed", /was refused/, { ...working, windows: { openSsh: true } }));

    it("gives FirewallFailed when a rule is refused", () =>
      failsWith("New-NetFirewallRule", "FirewallFailed", /was refused/));

    it("gives KubeletFailed when its configuration cannot be written", async () => {
      const config = "C:\\etc\\kubernetes\\kubelet-config.yaml";
      machine.write(`${config}\\in-the-way`, "");
      await fails("KubeletFailed", /kubelet-config\.yaml/).finally(() => machine.remove(config));
    });

    it("gives CsiProxyFailed when it stops", () => failsWith("csi-proxy", "CsiProxyFailed", /csiproxy does not run/));

    it("gives ContainerdFailed when it stops", () =>
      failsWith("containerd", "ContainerdFailed", /containerd does not run/));

    it("gives TaskFailed when the task cannot start", () =>
      failsWith("Start-ScheduledTask", "TaskFailed", /was refused/));

    it("logs JoinFailed, and KubeletFailed with the kubelet's words, and joins once both are put right", async () => {
      const { state } = succeeded(await machine.run(commandOf(vm.nodeOf(working))));
      machine.set("fail-kubelet");
      const task = machine.run(machine.taskScript(state, joinTask));
      const logs = (pattern) => Promise.race([task, machine.until(() => pattern.test(machine.log()))]);
      await logs(/FAILED JoinFailed \(41\)/);
      machine.set("token-active");
      await logs(/FAILED KubeletFailed \(31\): .*kubelet refuses its settings/);
      machine.set("fail-kubelet", false);
      assert.equal(servicesOf(succeeded(await task).state).kubelet, "Automatic Running containerd csiproxy");
      assertNoSecret(machine.log());
    });
  });

  slow.describe("killed at each step in turn", () => {
    it("ends as a setup that nothing interrupted", async () => {
      const plain = await setUp((machine, script) => machine.run(script));
      const killed = await (killing ?? setUpKilled());
      assert.deepEqual(killed.outcome, plain.outcome);
      const scripts = new Set(killed.killedAt.map((step) => step.split(".")[0]));
      for (const name of ["setup", "host", "programs", "services", "kubeadm", "join"])
        assert.ok(scripts.has(name), name);
      console.log(`    killed at ${killed.killedAt.length} steps`);
    });
  });
});
