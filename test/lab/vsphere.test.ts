import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { parse, stringify } from "yaml";
import { clusterFile } from "../../rig/deployment";
import { openClosedMirror } from "../../rig/lab/company";
import { bridge } from "../../rig/lab/node";
import { guestInfoFile } from "../../rig/lab/vmware";
import { until } from "../../rig/until";
import { cli } from "../cli/command";
import { createPoolStack } from "../engine/node-pool-support";
import { errorsOf, succeeded } from "../engine/support";
import { patched, sshKey, vsphereCluster, vsphereNodePool } from "../helpers/clusters";
import { slowInLab as slow } from "../helpers/quick";
import { exposuresOf, labSettings, useLab } from "./support";

const [master, agent, vip] = ["lab-master-0", "lab-lin-0", "192.0.2.5"];

const password = `it's "$(a) secret"`;

describe("first boot on vSphere, in a closed network", function () {
  this.bail(true);
  const cluster = useLab(
    patched(vsphereCluster(labSettings), {
      vsphere: {
        controlPlaneVip: vip,
        gateway: bridge.address,
        dnsServers: [bridge.address],
        searchDomains: ["corp.local"],
      },
      controlPlane: { count: 1, addresses: ["192.0.2.10"] },
      pools: { win: null, lin: { count: 0, addresses: ["192.0.2.20-192.0.2.29"] } },
    }),
  );
  const machineIdOf = (name) => cluster.lab.node(name).sh("cat /etc/machine-id");
  const downloadsOf = (name) =>
    closed.server.requests.filter(
      ({ client, path }) => client === cluster.lab.node(name).address && path.startsWith("/files/"),
    );
  const kubeVip = () =>
    until("kube-vip", async () => (await cluster.lab.node(master).sh("pgrep -of 'kube-vip [m]anager'")).trim());
  const holdsAddress = async () => (await cluster.lab.node(master).sh("ip -4 address show eth0")).includes(`${vip}/32`);
  let closed;

  function command(name, ...args) {
    const { status, stdout, stderr } = cli([name, path.join(cluster.stack.project, clusterFile), ...args]);
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  }

  before(async () => {
    closed = await openClosedMirror("puller", password);
    cluster.edit(closed.settings);
    closed.fill(JSON.parse(command("artifacts", "--json")));
  });
  after(() => closed?.server.close());

  it("founds a cluster from guestinfo, which answers at the virtual address", async () => {
    succeeded(await cluster.up());
    assert.equal((await cluster.stack.outputs()).apiEndpoint, `https://${vip}:6443`);
    assert.deepEqual(await cluster.readyNodes(), [master]);
    assert.ok(await holdsAddress());
  });

  it("names the cause when a node's preparation fails, though nothing on vSphere waits for it", async () => {
    const patch = { pools: { lin: { count: 1, kubelet: { config: { maxPods: 20 } } } } };
    cluster.lab.beforeBoot = (node) => node.preload("/usr/local/bin/sha256sum", "#!/bin/sh\necho 0 -\n", 0o755);
    assert.match(
      errorsOf(await cluster.up(patch)),
      /Gave up on waiting for lab-lin-0 to join\. Its setup reports: FAILED ChecksumMismatch \(21\)/,
    );
  });

  it("gives that machine corrected settings, and leaves nothing of them in the cluster", async () => {
    const before = await machineIdOf(agent);
    cluster.lab.beforeBoot = undefined;
    await cluster.lab.node(agent).sh("rm /usr/local/bin/sha256sum");
    succeeded(await cluster.up({ pools: { lin: { kubelet: { config: { maxPods: 21 } } } } }));
    assert.doesNotMatch(await cluster.kubectl("get secrets,roles,rolebindings -n hybrid-k8s -o name"), /setup-lab/);
    assert.deepEqual(await cluster.readyNodes(), [agent, master]);
    assert.equal((await cluster.configz(agent)).maxPods, 21);
    assert.equal(await machineIdOf(agent), before);
  });

  it("took every file and image from a mirror that holds only what `artifacts` listed", async () => {
    assert.deepEqual([[...closed.missing], cluster.lab.mirror.requests], [[], []]);
    for (const name of [master, agent]) {
      assert.ok(downloadsOf(name).length > 0);
      assert.equal(await exposuresOf(cluster.lab.node(name), "$(a) secret"), "");
    }
  });

  it("gives nodes their static addresses, never the virtual one", async () => {
    const { items } = await cluster.get("nodes");
    const addresses = items.map(({ status }) =>
      status.addresses.filter(({ type }) => type === "InternalIP").map(({ address }) => address),
    );
    assert.deepEqual(addresses, [["192.0.2.20"], ["192.0.2.10"]]);
  });

  it("writes a network configuration that cloud-init turns into netplan's", async () => {
    const convert = `sed -n 's/^VMX_GUESTINFO_METADATA=//p' ${guestInfoFile} | base64 -d >/tmp/metadata
      cloud-init devel net-convert -p /tmp/metadata -k yaml -D ubuntu -O netplan -d /tmp/net >/dev/null 2>&1 && cat /tmp/net/etc/netplan/*`;
    const { addresses, routes, nameservers } = parse(await cluster.lab.node(agent).sh(convert)).network.ethernets
      .primary;
    assert.deepEqual(
      [addresses, routes[0].via, nameservers],
      [["192.0.2.20/24"], bridge.address, { addresses: [bridge.address], search: ["corp.local"] }],
    );
  });

  it("wipes the user data, makes the administrator, and keeps checksum offload off across a restart", async () => {
    const node = cluster.lab.node(agent);
    assert.match(await cluster.lab.node(master).sh(`grep USERDATA= ${guestInfoFile}`), /=---\n$/);
    assert.equal((await node.sh("cat ~ops/.ssh/authorized_keys")).trim(), sshKey);
    await node.powerOff();
    await node.powerOn();
    await until("the kubelet", () => node.sh("systemctl is-active kubelet"));
    assert.match(await node.sh("ethtool -k eth0"), /tx-checksum-ip-generic: off/);
    assert.equal(await node.sh("hostname"), `${agent}\n`);
  });

  it("restarts a kube-vip that read admin.conf before it was renewed, and no other", async () => {
    const node = cluster.lab.node(master);
    const upkeep = () => node.sh("systemctl start hybrid-k8s-upkeep");
    const first = await kubeVip();
    await upkeep();
    assert.doesNotMatch(await node.sh("cat /var/log/hybrid-k8s-setup.log"), /Restarting kube-vip/);

    await node.sh(`set -e; cd /etc/kubernetes
      kubeadm kubeconfig user --config /etc/hybrid-k8s/kubeadm-init.yaml --validity-period 1s \\
        --client-name kubernetes-admin --org kubeadm:cluster-admins >/root/expired.conf
      cat /root/expired.conf >admin.conf; sleep 1; kill ${first}`);
    await until("kube-vip to read the expired certificate", async () => (await kubeVip()) !== first);
    await node.sh("kubeadm certs renew admin.conf --config /etc/hybrid-k8s/kubeadm-init.yaml");
    assert.equal(await holdsAddress(), false);
    await upkeep();
    await until("the API's address", holdsAddress, 90);
  });

  slow.it(
    "keeps its kube-vip when the mirror lacks the new one, and changes it in place once it is there",
    async () => {
      const image = "ghcr.io/kube-vip/kube-vip:v9.9.9";
      const before = await machineIdOf(master);
      assert.match(
        errorsOf(await cluster.up({ vsphere: { kubeVipImage: image } })),
        /Cannot pull kube-vip: .*v9\.9\.9.*Add that image to your mirror.*earlier settings again/,
      );
      closed.fill(JSON.parse(command("artifacts", "--json")));
      succeeded(await cluster.up());
      const imageOfPod = async () =>
        (await cluster.get(`pod -n kube-system kube-vip-${master}`)).spec.containers[0].image;
      await until("the new pod", async () => (await imageOfPod()) === image);
      assert.equal(await machineIdOf(master), before);
    },
  );

  slow.it("reconfigures the kubelets and kube-proxy in place, on a lone master too", async () => {
    const before = await Promise.all([master, agent].map(machineIdOf));
    const patch = { kubelet: { config: { podPidsLimit: 4000 } }, kubeProxy: { config: { configSyncPeriod: "14m0s" } } };
    // As `kubeadm upgrade` does in the course of a change.
    await cluster.lab.node(master).sh("kubeadm certs renew admin.conf --config /etc/hybrid-k8s/kubeadm-init.yaml");
    const stale = await kubeVip();
    succeeded(await cluster.up(patch));
    assert.notEqual(await kubeVip(), stale);
    for (const name of [master, agent]) assert.equal((await cluster.configz(name)).podPidsLimit, 4000);
    assert.match(
      (await cluster.get("configmap -n kube-system kube-proxy")).data["config.conf"],
      /configSyncPeriod: 14m0s/,
    );
    assert.deepEqual(await Promise.all([master, agent].map(machineIdOf)), before);
  });

  slow.it("bakes a rendered node's programs into an image, and nothing else of it", async () => {
    const out = path.join(cluster.stack.folder, "rendered");
    command("render", "--out", out);
    const files = execFileSync("tar", ["--create", "--gzip", "--directory", out, agent], { encoding: "base64" });
    const bake = `cd /tmp && base64 -d | tar xz && bash ${agent}/opt/hybrid-k8s/setup.sh bake`;
    await cluster.lab.buildImage(async (machine) => {
      await machine.sh(bake, files);
      assert.match(await machine.sh("kubelet --version && containerd --version"), /v1\.34\.3\ncontainerd/);
      assert.equal(await machine.sh(`find /tmp -name ${agent}`), "");
      const traces = [agent, closed.settings.mirror.files, closed.settings.trustedCertificates[0].split("\n")[2]];
      const search = "grep -rlF -f - /etc /opt /tmp /usr/local/share /var/lib/hybrid-k8s /var/log".split(" ");
      assert.deepEqual(await machine.exec(search, {}, traces.join("\n")), { exitCode: 1, output: "", error: "" });
    });
    await assert.rejects(cluster.lab.node(agent).sh(bake, files), /UnsupportedSystem \(11\): This machine is a node/);
  });

  slow.it(
    "takes in a node pool that has only a token, whose baked node downloads nothing, and lets it go again",
    async () => {
      await cluster.kubectl("create serviceaccount pools");
      await cluster.kubectl(
        "create clusterrolebinding pools --clusterrole=cluster-admin --serviceaccount=default:pools",
      );
      const kubeconfig = parse((await cluster.stack.outputs()).kubeconfig);
      kubeconfig.users[0].user = { token: (await cluster.kubectl("create token pools")).trim() };
      const { network, timeouts, kubelet, containerd } = labSettings;
      const description = vsphereNodePool({
        ...{ network, timeouts, kubelet, containerd, ...closed.settings },
        cluster: { name: "lab", kubeconfig: stringify(kubeconfig), cloudController: false },
        vsphere: { gateway: bridge.address, dnsServers: [bridge.address] },
        pool: { os: "linux", count: 1, addresses: ["192.0.2.30"] },
      });
      const pool = await createPoolStack(cluster, cluster.options, description);
      try {
        assert.match(errorsOf(await pool.previewOf({ network: { podCidr: "10.60.0.0/16" } })), /has 10\.244\.0\.0\/16/);
        succeeded(await pool.up());
        assert.deepEqual(await cluster.readyNodes(), [agent, master, "lab-more-0"]);
        assert.deepEqual(downloadsOf("lab-more-0"), []);
        succeeded(await pool.destroy());
        assert.deepEqual(await cluster.readyNodes(), [agent, master]);
      } finally {
        pool.close();
      }
    },
  );

  it("leaves no machine on `destroy`", async () => {
    succeeded(await cluster.stack.destroy());
    assert.deepEqual([...cluster.lab.nodes.keys()], []);
  });
});
