import assert from "node:assert/strict";
import { createAuthority, openProxy } from "../../rig/lab/company";
import { checkCluster } from "../../src/platforms";
import { linuxTask } from "../helpers/node-files";
import { companionsOf } from "../../src/plan/versions";
import { errorsOf, succeeded } from "../engine/support";
import { patched } from "../helpers/clusters";
import { exposuresOf, labCluster, useLab } from "./support";

const [master, agent] = ["lab-master-0", "lab-lin-0"];
const [username, password] = ["nodes", "proxy-s3cret.pw"];
const checksumUrl = "https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubelet.sha256";

/** A step that notes that it ran, and whether the node had joined. */
const noting = (name, more = "") => ({
  name,
  script: `echo ${name} $(ls /etc/kubernetes | grep -x kubelet.conf) >>/root/steps\r\n${more}`,
});

const steps = {
  beforeJoin: [noting("first", `kubelet --version; env; curl -fsS ${checksumUrl}`), noting("second", "sleep 600 &")],
  afterJoin: [noting("last")],
};

describe("a cluster behind a proxy, with steps", function () {
  this.bail(true);
  const cluster = useLab(
    labCluster({ mirror: null, controlPlane: { count: 1, steps }, pools: { win: null, lin: { count: 1, steps } } }),
  );
  const onAgent = (script) => cluster.lab.node(agent).sh(script);
  const stepsRun = async (name) => (await cluster.lab.node(name).sh("cat /root/steps")).trim().split("\n");
  const proxiesOf = (name, program) =>
    cluster.lab.node(name).sh(`tr '\\0' '\\n' </proc/$(pidof ${program})/environ | sed -n 's/^HTTPS_PROXY=//p'`);
  const trusts = async (certificate) => (await onAgent("cat /etc/ssl/certs/ca-certificates.crt")).includes(certificate);
  const mirrorOf = (registry) => onAgent(`cat /etc/containerd/certs.d/${registry}/hosts.toml || true`);
  let proxy, otherCa;

  /** Gives the agent the task that Pulumi would send for this edit, which is several times quicker without it. */
  async function change(patch, accounts = { proxy: { username, password } }) {
    const node = checkCluster(patched(cluster.description, patch)).plan.nodes.at(-1);
    const apiHost = (await onAgent("sed -n 's/^apiHost=//p' /etc/hybrid-k8s/settings.conf")).trim();
    const facts = { apiHost, caCertificate: await onAgent("cat /etc/hybrid-k8s/cluster-ca.crt") };
    const task = { kind: "change", node, facts, accounts, controlPlaneStep: "none", updateKubeProxy: false };
    const { command, data } = linuxTask(task);
    const { exitCode, output } = await cluster.lab.node(agent).exec(command, data);
    return exitCode === 0 ? "done" : output.trim().split("\n").at(-1);
  }

  before(async () => {
    cluster.lab.registry = undefined;
    proxy = await openProxy(username, password);
    otherCa = (await createAuthority()).certificate;
  });
  after(() => proxy?.close());

  it("comes up with files and images that only the proxy reaches, and sends it nothing else", async () => {
    succeeded(await cluster.up(proxy.settings));
    assert.deepEqual(await cluster.readyNodes(), [agent, master]);
    assert.deepEqual(proxy.destinations(), ["dl.k8s.io:443", "github.com:443", "registry.k8s.io:443"]);
    await assert.rejects(onAgent(`curl -fsS ${checksumUrl}`), /Could not resolve/);
    await assert.rejects(onAgent(`curl -fsS --proxy ${proxy.settings.proxy.http} ${checksumUrl}`), /407/);
  });

  it("gives the proxy to containerd and the kubelet, and not to what kubeadm makes", async () => {
    for (const name of [master, agent])
      for (const program of ["containerd", "kubelet"])
        assert.equal(await proxiesOf(name, program), `http://${username}:${password}@192.0.2.1:3128\n`);
    const pods = JSON.stringify(await cluster.get("pods -n kube-system"));
    assert.ok(pods.includes("kube-apiserver") && pods.includes("kube-proxy"));
    assert.doesNotMatch(pods, /https?_proxy/i);
  });

  it("runs the default containerd and runc, which find nothing deprecated or unknown in our settings", async () => {
    const { containerd, runc } = companionsOf("1.34.3");
    assert.equal(
      (await cluster.get(`node ${agent}`)).status.nodeInfo.containerRuntimeVersion,
      `containerd://${containerd}`,
    );
    assert.ok((await onAgent("runc --version")).includes(runc));
    const deprecations = JSON.parse(await onAgent("ctr deprecations list --format json")) ?? [];
    // The cgroups are the host's.
    assert.deepEqual(
      deprecations.filter(({ id }) => !id.endsWith("/cgroup-v1")),
      [],
    );
    assert.doesNotMatch(await onAgent("journalctl --unit containerd"), /unknown key/i);
  });

  it("has the account in no log, command line or public file, though a step prints it", async () => {
    for (const node of cluster.lab.nodes.values()) {
      assert.equal(await exposuresOf(node, password), "");
      assert.match(await exposuresOf(node, "https_proxy=http://***@"), /hybrid-k8s-setup\.log/);
    }
  });

  it("ran the steps in order, on either side of the join", async () => {
    for (const name of [master, agent])
      assert.deepEqual(await stepsRun(name), ["first", "second", "last kubelet.conf"]);
  });

  it("runs only a step that has changed, and names one that fails with its last output", async () => {
    const edited = {
      beforeJoin: [steps.beforeJoin[0], noting("second")],
      afterJoin: [...steps.afterJoin, { name: "broken", script: "echo no disk >&2; (exit 3) | cat; echo passed over" }],
    };
    assert.match(
      errorsOf(await cluster.up({ pools: { lin: { steps: edited } } })),
      /On lab-lin-0: FAILED StepFailed \(70\): The step broken ended with exit code 3: no disk/,
    );
    assert.deepEqual((await stepsRun(agent)).slice(3), ["second kubelet.conf"]);
  });

  it("ends a step that takes too long", async () => {
    const beforeJoin = [{ name: "slow", script: "echo waiting; sleep 601", timeoutSeconds: 1 }];
    const said = await change({ pools: { lin: { steps: { beforeJoin } } } });
    assert.match(said, /The step slow took more than 1 seconds: waiting The node has its earlier settings/);
    assert.equal(await onAgent("pgrep -fx 'sleep 601' || true"), "");
  });

  it("raises the inotify limits in place, and lowers none that is higher", async () => {
    const inotify = "/proc/sys/fs/inotify";
    const limits = () => onAgent(`cat ${inotify}/max_user_{instances,watches}`);
    assert.equal(await limits(), "8192\n524288\n");
    await onAgent(`echo 128 >${inotify}/max_user_instances && echo 1048576 >${inotify}/max_user_watches`);
    const kubelet = await onAgent("pidof kubelet");
    assert.equal(await change({}), "done");
    assert.deepEqual([await limits(), await onAgent("pidof kubelet")], ["8192\n1048576\n", kubelet]);
  });

  it("is not cut short by needrestart, when an update replaces a program that the change runs", async () => {
    const script = `[ ! -e /root/needrestart ] || exit 9
      cp /usr/bin/bash /usr/bin/bash.new && mv /usr/bin/bash.new /usr/bin/bash
      needrestart -l -r a &>/root/needrestart`;
    assert.equal(await change({ pools: { lin: { steps: { beforeJoin: [{ name: "update", script }] } } } }), "done");
    assert.match(await onAgent("cat /root/needrestart"), /deferred:\s+systemctl restart hybrid-k8s-task/);
  });

  it("adds a certificate and a mirror, and restarts containerd alone", async () => {
    const pids = async () => (await onAgent("pidof containerd; pidof kubelet")).split("\n");
    const before = await pids();
    await onAgent("echo '# From the image' | install -D /dev/stdin /etc/containerd/certs.d/quay.io/hosts.toml");
    const trustedCertificates = [...proxy.settings.trustedCertificates, otherCa];
    assert.equal(await change({ trustedCertificates, mirror: { images: "mirror.test" } }), "done");
    const after = await pids();
    assert.deepEqual([after[0] === before[0], after[1] === before[1], await trusts(otherCa)], [false, true, true]);
    assert.match(await mirrorOf("quay.io"), /mirror\.test\/v2\/quay\.io/);
  });

  it("takes back the removal of all three when the change fails", async () => {
    const broken = { linux: { root: "/proc/none" } };
    const said = await change({ proxy: null, trustedCertificates: null, containerd: broken }, {});
    assert.match(said, /FAILED ContainerdFailed .* The node has its earlier settings again/);
    assert.ok(await trusts(otherCa));
    for (const registry of ["quay.io", "ghcr.io"]) assert.match(await mirrorOf(registry), /mirror\.test/);
    assert.match(await proxiesOf(agent, "containerd"), /3128/);
    assert.equal(await exposuresOf(cluster.lab.node(agent), password), "");
  });

  it("removes all three, and gives back the image's own mirror", async () => {
    assert.equal(await change({ proxy: null, trustedCertificates: null }, {}), "done");
    assert.deepEqual([await proxiesOf(agent, "containerd"), await proxiesOf(agent, "kubelet")], ["", ""]);
    assert.deepEqual([await trusts(otherCa), await mirrorOf("ghcr.io")], [false, ""]);
    assert.equal(await mirrorOf("quay.io"), "# From the image\n");
    assert.equal(await onAgent(`grep -rlF ${password} /etc /var/lib/hybrid-k8s || true`), "");
  });
});
