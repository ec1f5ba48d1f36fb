import assert from "node:assert/strict";
import fs from "node:fs";
import fc from "fast-check";
import { parse } from "yaml";
import { createAuthority, startEventSink } from "../../rig/windows/event-sink";
import { archiveOf } from "../../rig/windows/mirror";
import { settingsFiles } from "../helpers/node-files";
import { runCommandScript } from "../../src/platforms/azure/bootstrap";
import { setupSecretOf } from "../../src/bootstrap/types";
import { seeded, sshKey } from "../helpers/clusters";
import {
  assertNoSecret,
  azureVm,
  commandOf,
  joinTask,
  loaderTask,
  networkTask,
  offerSetup,
  productFiles,
  servicesOf,
  succeeded,
  token,
} from "./windows-support";

const awkward = ["", " ", "a b", '"', '\\"', "memory.available<5%", "$env:OS", "%SystemRoot%", "C:\\a b\\", "é’日本😀"];
const unit = fc.constantFrom(..." \t\"'\\<>|&^$%`=aé日", "%OS%", "\\\\");
const generated = fc.sample(fc.string({ unit, maxLength: 8 }), { ...seeded, numRuns: 200 });

describe("Windows setup, from a new VM to a joined node", function () {
  this.timeout(600_000);
  let vm, machine, node, api, facts, booted, loader, prepared, joined;
  const runCommand = async () => succeeded(await machine.run(runCommandScript(node, { facts })));
  const logs = (pattern) => Promise.race([loader, machine.until(() => pattern.test(machine.log()))]);

  /** All that a run could change, except the files that the command itself delivers. */
  const footprint = () => ({
    files: productFiles(machine)
      .filter((file) => !/^C:\\hybrid-k8s\\(scripts\\|settings\\|secrets\\|state\\prepared)/.test(file))
      .map((file) => [file, fs.statSync(machine.hostPath(file)).mtimeMs]),
    starts: ["containerd", "csi-proxy", "kubelet", "kubeadm", "sshd"].map((name) => machine.calls(name).length),
    changes: machine.changes(),
    downloads: vm.mirror.requests.length,
  });

  before(async () => {
    const authority = await createAuthority();
    api = await startEventSink(await authority.issue("localhost"));
    facts = { apiHost: "localhost", apiPort: api.port, caCertificate: authority.certificate };
    vm = await azureVm({ containers: false });
    machine = vm.machine;
    const planned = vm.nodeOf({
      windows: { openSsh: true },
      csiProxy: vm.csiProxyFrom("csi-proxy.tar.gz", archiveOf(machine.standIn, "csi-proxy.exe")),
      pools: { win: { kubelet: { config: { volumePluginDir: "C:\\é’日本" } } } },
    });
    // No description would pass with such flags, so they are added to its plan.
    node = { ...planned, kubelet: { ...planned.kubelet, flags: [...planned.kubelet.flags, ...awkward, ...generated] } };
    booted = await runCommand();
    console.log(`    PowerShell ${booted.state.powerShell}${process.platform === "win32" ? "" : " under Wine"}`);
  });
  after(() => {
    api?.close();
    return vm?.dispose();
  });

  describe("the Run Command", () => {
    it("installs the Containers feature, registers the loader and schedules a restart", () => {
      assert.deepEqual(machine.changes(), ["Install-WindowsFeature Containers"]);
      assert.equal(booted.state.tasks[loaderTask].atStartup, true);
      assert.deepEqual(machine.calls("shutdown"), [["/r", "/t", "60", "/d", "p:2:4"]]);
      assert.equal(machine.startedTask(), undefined);
    });

    it("changes nothing when it runs again, but puts off the restart", async () => {
      assert.deepEqual((await runCommand()).state, booted.state);
      assert.equal(machine.changes().length, 1);
      assert.deepEqual(
        machine.calls("shutdown").map(([action]) => action),
        ["/r", "/a", "/r"],
      );
    });
  });

  describe("the loader, after the restart", () => {
    before(async () => {
      await machine.restart();
      loader = machine.run(machine.taskScript(booted.state, loaderTask));
    });

    it("waits for its token, says so once and reports nothing", async () => {
      await Promise.race([loader, machine.until(() => api.connections() > 3)]);
      assert.match(machine.log(), /seconds\r\n\S+ Waiting for the settings\. .*401 Unauthorized\.\r\n$/);
      assert.deepEqual(api.requests, []);
    });

    it("reports a bundle that it cannot unpack, and tries it again", async () => {
      api.offer(setupSecretOf(node.name).path, token, { files: "AAAAAAAAAAAAAAAA" });
      await Promise.race([loader, machine.until(() => api.requests.length > 1)]);
      assert.match(api.requests[1].event.message, /^FAILED BadSettings \(10\)/);
    });

    it("runs setup once with the corrected bundle, which starts the join", async () => {
      offerSetup(api, node, facts);
      await logs(/Prepared/);
      const earlier = api.connections();
      await Promise.race([loader, machine.until(() => api.connections() > earlier + 2)]);
      assert.equal(machine.log().match(/Setting up/g).length, 1);
      assert.deepEqual(machine.startedTasks(), [networkTask, joinTask]);
    });

    it("changes nothing after another Run Command, which starts the join again", async () => {
      const earlier = footprint();
      prepared = await runCommand();
      await logs(/Prepared[^]*Prepared/);
      assert.deepEqual(footprint(), earlier);
      assert.deepEqual(machine.startedTasks(), [networkTask, joinTask, joinTask, loaderTask, networkTask, joinTask]);
      assert.equal(prepared.state.tasks[joinTask].atStartup, true);
      assert.equal(machine.calls("shutdown").length, 3);
    });

    it("defines the services, and leaves the kubelet for kubeadm to start", () => {
      assert.deepEqual(servicesOf(prepared.state), {
        containerd: "Automatic Running",
        csiproxy: "Automatic Running",
        kubelet: "Manual Stopped containerd csiproxy",
        sshd: "Automatic Running",
      });
    });

    it("takes containerd with its shim, and csi-proxy, from archives", () => {
      assert.ok(machine.exists("C:\\Program Files\\containerd\\containerd-shim-runhcs-v1.exe"));
      assert.ok(fs.readFileSync(machine.hostPath("C:\\k\\csi-proxy.exe")).equals(machine.standIn));
      assert.ok(machine.calls("csi-proxy")[0].includes("-windows-service"));
    });

    it("grows the disk, turns updates off, extends PATH and opens the firewall", () => {
      assert.ok(machine.changes().includes(`Resize-Partition C ${100 * 2 ** 30}`));
      assert.equal(prepared.state.noAutoUpdate, 1);
      assert.match(prepared.state.searchPath, /system32.*;C:\\k;C:\\Program Files\\containerd$/i);
      assert.deepEqual(prepared.state.firewall.map((name) => name.replace("hybrid-k8s ", "")).sort(), [
        "TCP 10250",
        "TCP 10256",
        "TCP 22",
        "TCP 30000-32767",
        "UDP 30000-32767",
        "UDP 4789",
      ]);
    });

    it("runs OpenSSH with the administrators' keys and without passwords", () => {
      assert.equal(machine.read("C:\\ProgramData\\ssh\\administrators_authorized_keys"), `${sshKey}\n`);
      const config = machine.read("C:\\ProgramData\\ssh\\sshd_config");
      assert.equal(config, "PasswordAuthentication no\r\nPasswordAuthentication yes\r\n");
      assert.equal(machine.calls("sshd").length, 2, "sshd must restart to read it");
    });

    it("writes every configuration file as UTF-8 without a byte-order mark", () => {
      const delivered = settingsFiles(node, { facts });
      const copy = (name, path) => ({ path, content: delivered.find((file) => file.path.endsWith(name))!.content });
      const kubelet = copy("kubelet-config.yaml", "C:\\etc\\kubernetes\\kubelet-config.yaml");
      const containerd = copy("containerd.toml", "C:\\Program Files\\containerd\\config.toml");
      for (const { path, content } of [...delivered, kubelet, containerd]) {
        assert.deepEqual(fs.readFileSync(machine.hostPath(path)), Buffer.from(content, "utf8"), path);
      }
      assert.ok(machine.read(kubelet.path).includes("é’日本"));
      assert.deepEqual(parse(machine.read(kubelet.path)), node.kubelet.config);
    });
  });

  describe("the join", () => {
    before(async () => {
      const task = machine.run(machine.taskScript(prepared.state, joinTask));
      await Promise.race([task, machine.until(() => machine.log().includes("FAILED JoinFailed"))]);
      machine.set("token-active");
      succeeded(await task);
      succeeded(await loader);
      joined = await machine.run("");
    });

    it("the task tries until the token is active, and then joins", () => {
      assert.match(machine.log(), /FAILED JoinFailed \(41\): .*does not know the token[^]*Joined\r\n/);
      assert.deepEqual(machine.calls("kubeadm").at(-1), ["join", "--config", "C:\\hybrid-k8s\\settings\\kubeadm.yaml"]);
    });

    it("both tasks remove themselves, and the token and the loader's copy of the settings are gone", () => {
      assert.equal(machine.read("C:\\hybrid-k8s\\state\\prepared"), "");
      assert.deepEqual(Object.keys(joined.state.tasks), [networkTask]);
      assert.ok(!machine.exists("C:\\hybrid-k8s\\secrets\\join-token"));
    });

    it("every service runs and starts automatically, the kubelet after containerd and csi-proxy", () => {
      assert.deepEqual(servicesOf(joined.state), {
        containerd: "Automatic Running",
        csiproxy: "Automatic Running",
        kubelet: "Automatic Running containerd csiproxy",
        sshd: "Automatic Running",
      });
    });

    it("the kubelet has received exactly the planned arguments, whatever they hold", () => {
      assert.deepEqual(machine.calls("kubelet"), [node.kubelet.flags]);
    });

    it("the log holds neither the token that kubeadm printed nor a URL's signature", () => {
      assert.match(machine.log(), /Downloading \S+csi-proxy\.tar\.gz[^]*\[token\]/);
      assertNoSecret(machine.log() + prepared.stdout);
    });

    it("the Run Command changes nothing, and does not bring the token back", async () => {
      const earlier = footprint();
      const again = await runCommand();
      assert.equal(again.stdout, "This node has already joined.");
      assert.deepEqual([again.state, footprint()], [joined.state, earlier]);
      assert.ok(!machine.exists("C:\\hybrid-k8s\\secrets\\join-token"));
    });

    it("another restart brings the kubelet back with the same arguments", async () => {
      await machine.restart();
      await machine.until(() => machine.calls("kubelet").length > 1);
      assert.deepEqual(machine.calls("kubelet"), [node.kubelet.flags, node.kubelet.flags]);
    });
  });
});

describe("Windows setup, on an image that has the feature and the programs", function () {
  this.timeout(600_000);
  let vm, machine, first;
  const run = async (patch) => succeeded(await machine.run(commandOf(vm.nodeOf(patch))));

  before(async () => {
    vm = await azureVm();
    machine = vm.machine;
    machine.write("C:\\Program Files\\containerd\\containerd.exe", machine.standIn);
    for (const name of ["kubelet", "kubeadm", "kube-log-runner", "csi-proxy"]) {
      machine.write(`C:\\k\\${name}.exe`, machine.standIn);
    }
    first = await run({ csiProxy: { enabled: true }, windows: { openSsh: true } });
  });
  after(() => vm?.dispose());

  it("downloads nothing, runs the image's csi-proxy, and starts the task", () => {
    assert.deepEqual([vm.mirror.requests, machine.calls("shutdown")], [[], []]);
    assert.equal(servicesOf(first.state).csiproxy, "Automatic Running");
    assert.equal(servicesOf(first.state).containerd, "Automatic Running");
    assert.equal(machine.startedTask(), joinTask);
  });

  it("replaces the running csi-proxy with a bare .exe, and restarts nothing else", async () => {
    const program = Buffer.concat([machine.standIn, Buffer.from("another build")]);
    await run({ csiProxy: vm.csiProxyFrom("csi-proxy.exe", program), windows: { openSsh: true } });
    assert.ok(fs.readFileSync(machine.hostPath("C:\\k\\csi-proxy.exe")).equals(program));
    assert.deepEqual(
      ["csi-proxy", "containerd", "sshd"].map((name) => machine.calls(name).length),
      [2, 1, 2],
    );
  });

  it("takes over from a join that hangs, and removes csi-proxy and OpenSSH once they are turned off", async () => {
    machine.set("hang-kubeadm");
    const task = machine.run(machine.taskScript(first.state, joinTask));
    await Promise.race([task, machine.until(() => machine.calls("kubeadm").length > 0)]);
    const { state } = await run({ windows: { automaticUpdates: true } });
    succeeded(await task);
    assert.match(machine.log(), /The join stops for a new setup command/);
    assert.deepEqual(servicesOf(state), {
      containerd: "Automatic Running",
      kubelet: "Manual Stopped containerd",
      sshd: "Disabled Stopped",
    });
    assert.ok(!state.firewall.includes("hybrid-k8s TCP 22"));
    assert.ok(!machine.exists("C:\\ProgramData\\ssh\\administrators_authorized_keys"));
    assert.equal(state.noAutoUpdate, 0);
  });
});
