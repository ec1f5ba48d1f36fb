import assert from "node:assert/strict";
import { clusterFile } from "../../rig/deployment";
import { until } from "../../rig/until";
import { errorsOf, succeeded } from "../engine/support";
import { slowInLab as slow } from "../helpers/quick";
import { command, deployWeb, restoreBackup, watchWeb } from "./day-2-support";
import { labCluster, labSettings, useLab } from "./support";

const masters = ["lab-master-0", "lab-master-1", "lab-master-2"];
const [first, second] = ["lab-lin-0", "lab-lin-1"];
const lin = (fields) => ({ pools: { lin: fields } });
const secondKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFzeaTE9SeklbXzF+JvQI4X3Y9dt1GNAnvHgavuJiH1L second";

const auditLog = "/var/log/kubernetes/audit/audit.log";

slow.describe("day 2", function () {
  this.bail(true);
  const cluster = useLab(
    labCluster({
      kubernetesVersion: "1.33.4",
      pools: { win: null, lin: { count: 1, labels: { old: "yes" }, taints: ["old:PreferNoSchedule"] } },
    }),
  );
  const { kubectl, get, configz } = cluster;
  const sh = (name, script) => cluster.lab.node(name).sh(script);
  const vms = () => Object.fromEntries(cluster.cloud.list("VirtualMachine").map((vm) => [vm.name, vm]));
  const vmIds = () => Object.values(vms()).map(({ assigned }) => assigned.vmId);
  const touched = ({ changes }, kind) => [
    ...new Set(changes.filter(({ type }) => type.endsWith(`:${kind}`)).map(({ name }) => name.replace("cluster-", ""))),
  ];
  const outOfService = async () => (await get("leases -n hybrid-k8s")).items.map(({ spec }) => spec.holderIdentity);
  const own = (master, args) => sh(master, `kubectl --kubeconfig /etc/kubernetes/admin.conf ${args}`);
  const readSecret = (master) => own(master, "get secret keepsake -o jsonpath={.data.written} | base64 -d");
  let web;

  async function assertWhole(nodes) {
    assert.deepEqual(await cluster.readyNodes(), nodes);
    assert.deepEqual(
      (await get("nodes")).items.filter(({ spec }) => spec.unschedulable),
      [],
    );
    assert.deepEqual(await outOfService(), []);
    assert.equal((await get("configmap keepsake")).data.written, "beforehand");
    web.assertAlwaysAnswered();
  }

  after(() => web?.stop());

  it("starts from a 1.33 cluster with a Service and an object in it", async () => {
    cluster.lab.beforeBoot = (node) =>
      node.preload("/var/lib/cloud/scripts/per-instance/admin", "#!/bin/sh\nuseradd -m ops\n", 0o755);
    const { text } = succeeded(await cluster.up());
    assert.match(text, /certificateExpiry\s*: "20\d\d-\d\d-\d\d"/);
    await deployWeb(cluster);
    await kubectl("create configmap keepsake --from-literal=written=beforehand");
    await kubectl("create secret generic keepsake --from-literal=written=in-confidence");
    web = await watchWeb(cluster.lab);
  });

  it("keeps no Secret in etcd in plain text, where the same search finds a ConfigMap", async () => {
    const found = (text) => sh(masters[1], `grep -rlaF '${text}' /var/lib/etcd/member || true`);
    for (const text of ["beforehand", "/registry/secrets/default/keepsake", "k8s:enc:secretbox:v1"])
      assert.notEqual(await found(text), "", text);
    assert.equal(await found("in-confidence"), "");
    assert.equal(await sh(first, "grep -rl EncryptionConfiguration /etc/kubernetes /etc/hybrid-k8s || true"), "");
  });

  it("scales up, touching no existing node", async () => {
    const result = succeeded(await cluster.up(lin({ count: 2 })));
    assert.deepEqual([touched(result, "Member"), touched(result, "VirtualMachine")], [[second], [second]]);
    await assertWhole([first, second, ...masters]);
  });

  it("goes no further when a change that leaves a node NotReady is retried, and ends as it began after a revert", async () => {
    const nodes = [first, second, ...masters];
    const filesOf = (name) =>
      sh(name, "sha256sum /etc/containerd/config.toml /etc/kubernetes/kubelet-{config.yaml,flags}");
    const stateOf = (names, read) => Promise.all(names.map(read));
    const others = nodes.filter((name) => name !== masters[0]);
    const runtimeOf = (name) => sh(name, "pidof containerd");
    const before = [await stateOf(nodes, filesOf), await stateOf(others, runtimeOf), vmIds()];
    const withCni = (cni) => ({ containerd: { linux: { plugins: { "io.containerd.grpc.v1.cri": { cni } } } } });

    cluster.edit({ ...withCni({ conf_dir: "/etc/cni/nowhere" }), timeouts: { readySeconds: 20 } });
    for (const attempt of ["the change", "its retry"]) {
      assert.match(
        errorsOf(await cluster.up()),
        /lab-master-0 to be Ready\. It is not Ready: .*NetworkPluginNotReady/,
        attempt,
      );
      assert.deepEqual([await cluster.readyNodes(), await outOfService()], [others, [masters[0], masters[0]]], attempt);
    }

    succeeded(await cluster.up({ ...withCni(null), timeouts: labSettings.timeouts }));
    assert.deepEqual([await stateOf(nodes, filesOf), await stateOf(others, runtimeOf), vmIds()], before);
    assert.deepEqual((await get("jobs,secrets -n hybrid-k8s")).items, []);
    await assertWhole(nodes);
  });

  it("rolls back settings that the kubelet refuses, and stops there with its reason", async () => {
    const started = await sh(second, "pidof kubelet");
    const errors = errorsOf(
      await cluster.up(lin({ kubelet: { flags: { "not-a-flag": "1" }, allowUnknown: ["not-a-flag"] } })),
    );
    assert.match(
      errors,
      /On lab-lin-0: FAILED KubeletFailed \(31\): .*unknown flag: --not-a-flag.*earlier settings again/,
    );
    assert.equal(await sh(second, "pidof kubelet"), started);
    await assertWhole([first, second, ...masters]);
  });

  it("reconfigures kubelets, labels and taints in place, over two runs when time is short", async () => {
    const machines = vmIds();
    const change = {
      kubelet: { flags: null, allowUnknown: null, config: { maxPods: 33 } },
      labels: { old: null, "node-role.kubernetes.io/web": "" },
      taints: ["new:PreferNoSchedule"],
    };
    assert.match(
      errorsOf(await cluster.up({ ...lin(change), rollout: { timeBudgetSeconds: 1 } })),
      /Stopped before lab-lin-1/,
    );
    assert.deepEqual([(await configz(first)).maxPods, (await configz(second)).maxPods], [33, 110]);
    assert.deepEqual(touched(succeeded(await cluster.up()), "Member"), [second]);
    cluster.edit({ rollout: null });
    const { metadata, spec } = await get(`node ${second}`);
    assert.deepEqual(
      [(await configz(second)).maxPods, metadata.labels.old, metadata.labels["node-role.kubernetes.io/web"]],
      [33, undefined, ""],
    );
    assert.deepEqual(spec.taints, [{ key: "new", effect: "PreferNoSchedule" }]);
    assert.deepEqual(vmIds(), machines);
    await assertWhole([first, second, ...masters]);
  });

  it("has a doctor that finds nothing wrong until a kubelet drifts, and gives a node's logs", async () => {
    const healthy = await command(cluster, "doctor", clusterFile);
    assert.equal(healthy.code, 0, healthy.text);
    const setMaxPods = (count) =>
      sh(
        first,
        `sed -i 's/^maxPods: .*/maxPods: ${count}/' /etc/kubernetes/kubelet-config.yaml && systemctl restart kubelet`,
      );
    await setMaxPods(34);
    await until("the drift to be found", async () =>
      /lab-lin-0[^]*maxPods/.test((await command(cluster, "doctor", clusterFile)).text),
    );
    await setMaxPods(33);
    assert.match(
      (await command(cluster, "logs", first)).text,
      /==> setup <==[^]*Rolling back[^]*==> kubelet <==[^]*==> containerd <==/,
    );
  });

  it("stops a drain that a budget blocks, names the pod and loses nothing; then removes the node", async () => {
    const pod = {
      nodeName: second,
      terminationGracePeriodSeconds: 1,
      containers: (await get("deployment web")).spec.template.spec.containers,
    };
    await kubectl("create -f -", {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "precious", labels: { app: "precious" } },
      spec: pod,
    });
    await kubectl("create poddisruptionbudget precious --selector=app=precious --min-available=1");
    await until("the budget", async () => (await get("poddisruptionbudget precious")).status.currentHealthy === 1);
    const errors = errorsOf(
      await cluster.up({ ...lin({ nodes: { 1: { removed: true } } }), timeouts: { drainSeconds: 3 } }),
    );
    assert.match(errors, /lab-lin-1 to be drained\..* A disruption budget does not let the pod default\/precious go/);
    await assertWhole([first, second, ...masters]);

    await kubectl("delete poddisruptionbudget precious");
    succeeded(await cluster.up({ timeouts: { ...labSettings.timeouts, drainSeconds: null } }));
    assert.equal(vms()[second], undefined);
    await assertWhole([first, ...masters]);
  });

  it("replaces the first of three masters, which founds no second cluster, while the others change in place", async () => {
    const controlPlane = {
      nodes: { 0: { revision: 1 } },
      apiServer: { flags: { "service-node-port-range": "29000-32767" } },
      certificateNames: ["api.lab.example"],
      audit: { enabled: true },
    };
    const result = succeeded(await cluster.up({ controlPlane }));
    assert.deepEqual(touched(result, "VirtualMachine"), [masters[0]]);
    assert.doesNotMatch(await sh(masters[0], "cat /var/log/hybrid-k8s-setup.log"), /Founding/);
    assert.deepEqual(await cluster.etcdMembers(masters[1]), masters);
    await assertWhole([first, ...masters]);
  });

  it("has the new flag, name and audit log on every master, and each can read the Secret", async () => {
    for (const name of masters) {
      // A master's own requests go to its own API server.
      await own(name, "create service nodeport low --tcp=80 --node-port=29001 --dry-run=server");
      await own(name, "get --raw /version --tls-server-name=api.lab.example");
      await assert.rejects(own(name, "get --raw /version --tls-server-name=other.lab.example"));
      assert.equal(await readSecret(name), "in-confidence");
      await until("the audit log", () => sh(name, `grep -q secrets/keepsake ${auditLog}`).then(() => true), 20);
    }
  });

  it("rolls a master back from a flag that its API server refuses, and stops there with the reason", async () => {
    const started = await sh(masters[1], "pidof kube-apiserver");
    const unchecked = { apiServer: { flags: { newest: "1" } }, allowUnknown: ["newest"] };
    const change = { ...unchecked, certificateNames: [], audit: null };
    const { certificateNames, audit } = cluster.description.controlPlane;
    assert.match(
      errorsOf(await cluster.up({ controlPlane: change })),
      /On lab-master-0: FAILED ControlPlaneFailed \(45\): kube-apiserver .*--newest.*earlier settings again/,
    );
    await own(masters[0], "get --raw /readyz --tls-server-name=api.lab.example");
    assert.equal(await sh(masters[1], "pidof kube-apiserver"), started);
    assert.doesNotMatch(await kubectl("get configmap -n kube-system kubeadm-config -o yaml"), /newest/);
    cluster.edit({ controlPlane: { apiServer: { flags: { newest: null } }, certificateNames, audit } });
    // Its kubelet had no API server for a while.
    await until("the master", async () => (await cluster.readyNodes()).includes(masters[0]));
    await assertWhole([first, ...masters]);
  });

  it("changes the audit policy's text, and the other two programs' settings", async () => {
    const controlPlane = {
      audit: {
        policy: {
          rules: [
            { level: "Metadata", resources: [{ resources: ["secrets"] }] },
            { level: "Request", verbs: ["create"], namespaces: ["default"] },
          ],
        },
      },
      controllerManager: { flags: { "terminated-pod-gc-threshold": 50 } },
      scheduler: { featureGates: { SchedulerAsyncPreemption: false } },
    };
    succeeded(await cluster.up({ controlPlane }));
    for (const name of masters) {
      await own(name, "create configmap body --from-literal=logged=in-full --dry-run=server");
      await until("the body", () => sh(name, `grep -q in-full ${auditLog}`).then(() => true), 20);
      assert.match(await sh(name, "pgrep -af '^kube-'"), /^(?=[^]*gc-threshold=50)(?=[^]*AsyncPreemption=false)/);
    }
    await assertWhole([first, ...masters]);
  });

  it("upgrades to 1.34 and changes SSH keys, masters first, though the first `up` is killed midway", async function () {
    this.timeout(1_800_000);
    const killed = cluster.up({ kubernetesVersion: "1.34.3", admin: { sshPublicKeys: [secondKey] } });
    await until("the upgrade to begin", () => sh(masters[0], "ls /var/backups/hybrid-k8s/before-upgrade-*.db"));
    cluster.stack.kill();
    assert.notEqual((await killed).code, 0);
    // As the manual says.
    succeeded(await cluster.stack.run(["cancel", "--yes"]));
    succeeded(await cluster.stack.refresh("--clear-pending-creates"));

    assert.deepEqual(touched(succeeded(await cluster.up()), "Member"), [...masters, first]);
    for (const { status } of (await get("nodes")).items) assert.equal(status.nodeInfo.kubeletVersion, "v1.34.3");
    const images = (await get("pods -n kube-system -l component=kube-apiserver")).items.map(
      ({ spec }) => spec.containers[0].image,
    );
    assert.deepEqual(images, Array(3).fill("registry.k8s.io/kube-apiserver:v1.34.3"));
    assert.match(
      (await get("daemonset -n kube-system kube-proxy")).spec.template.spec.containers[0].image,
      /v1\.34\.3$/,
    );
    assert.equal(await sh(first, "cat ~ops/.ssh/authorized_keys"), `${secondKey}\n`);
    assert.equal(await readSecret(masters[2]), "in-confidence");
    await assertWhole([first, ...masters]);
  });

  it("refuses at preview to skip a minor version or to move the pod range", async () => {
    const { kubernetesVersion } = cluster.description;
    cluster.edit({ kubernetesVersion: "1.36.3", network: { podCidr: "10.200.0.0/16" } });
    const errors = errorsOf(await cluster.stack.preview());
    assert.match(errors, /kubernetesVersion: .*cannot skip a minor/);
    assert.match(errors, /network\.podCidr: Changing this would destroy the cluster/);
    cluster.edit({ kubernetesVersion, network: { podCidr: null } });
  });

  it("rebuilds a VM that vanished, after a refresh", async () => {
    await kubectl(`drain ${first} --ignore-daemonsets`);
    await cluster.cloud.delete(vms()[first].id);
    succeeded(await cluster.stack.refresh());
    assert.deepEqual(touched(succeeded(await cluster.up()), "VirtualMachine"), [first]);
    await assertWhole([first, ...masters]);
  });

  it("has a master renew certificates that have already expired, by itself", async () => {
    const expire = (certificate, key) =>
      `openssl x509 -x509toreq -copy_extensions copy -in ${certificate} -key ${key} |
        openssl x509 -req -copy_extensions copy -not_before 20200101000000Z -not_after 20200102000000Z \
        -CA ca.crt -CAkey ca.key >/tmp/old.crt && cp /tmp/old.crt ${certificate}`;
    const kubelet = "/var/lib/kubelet/pki/kubelet-client-current.pem";
    await sh(
      masters[2],
      `set -e; cd /etc/kubernetes/pki; ${expire("apiserver.crt", "apiserver.key")}
      cp ${kubelet} /tmp/key; ${expire(kubelet, "/tmp/key")}; openssl pkey -in /tmp/key >>${kubelet}
      ! openssl x509 -checkend 0 -in apiserver.crt`,
    );
    const apiServer = await sh(masters[2], "pidof kube-apiserver");
    await sh(masters[2], "systemctl is-active hybrid-k8s-upkeep.timer && systemctl start hybrid-k8s-upkeep");
    await sh(
      masters[2],
      `openssl x509 -checkend 30000000 -in /etc/kubernetes/pki/apiserver.crt && openssl x509 -checkend 30000000 -in ${kubelet}`,
    );
    await until("its API server", () =>
      sh(masters[2], "kubectl --kubeconfig /etc/kubernetes/kubelet.conf get --raw /readyz"),
    );
    assert.notEqual(await sh(masters[2], "pidof kube-apiserver"), apiServer);
    assert.match(await sh(masters[2], "ls /var/backups/hybrid-k8s"), /^scheduled-.*\.db$/m);
    await assertWhole([first, ...masters]);
  });

  it("restores a backup on every master, as the manual says", async () => {
    await web.stop();
    await restoreBackup(cluster, masters, () => kubectl("delete configmap keepsake"));
    await until("the object", () => kubectl("get configmap keepsake"));
    assert.equal(await until("the Secret", () => readSecret(masters[0])), "in-confidence");
    assert.deepEqual(await cluster.etcdMembers(masters[0]), masters);
  });

  it("destroys a dead cluster", async () => {
    for (const node of cluster.lab.nodes.values()) await node.powerOff();
    succeeded(await cluster.stack.destroy());
    assert.deepEqual(cluster.cloud.list(), []);
  });
});
