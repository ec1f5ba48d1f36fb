import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { createAddons } from "../../src/addons";
import { checkCluster } from "../../src/platforms";
import { withChecksums } from "../../src/cli/checksums";
import { supportedMinors } from "../../src/kubelet";
import * as pinned from "../../src/plan/addon-versions";
import { listArtifacts } from "../../src/plan/artifacts";
import * as azure from "../../src/platforms/azure/plan/addons";
import * as vsphere from "../../src/platforms/vsphere/plan/addons";
import { addonContext, ofKind, registerAddons } from "../addons/support";
import { azureCluster, planOf, vsphereCluster } from "../helpers/clusters";
import { listed, namesOf } from "./artifacts-support";
import { root } from "./command";

const digestOf = (text) => createHash("sha256").update(text).digest("hex");

describe("hybrid-k8s artifacts", function () {
  this.timeout(120_000);
  const mirror = { files: "https://files.test/k8s/", images: "mirror.test/k8s" };
  let folder, server, base, asked;

  async function run(description, ...options) {
    const file = path.join(folder, "cluster.json");
    fs.writeFileSync(file, JSON.stringify(description));
    const command = [path.join(root, "dist/cli/start.js"), "artifacts", file, ...options];
    return (await promisify(execFile)(process.execPath, command)).stdout;
  }

  /** In each publisher's format. A file's digest is that of its name. */
  function published(url) {
    const name = path.basename(url);
    if (name === "runc.sha256sum") {
      const sums = ["runc.arm64", "runc.amd64"].map((file) => `${digestOf(file)} *${file}\r\n`);
      return `-----BEGIN PGP SIGNED MESSAGE-----\n\n${sums.join("")}`;
    }
    if (name === "index.yaml") {
      const entry = (file) => ({ digest: digestOf(file), urls: [`https://elsewhere.test/${file}`] });
      const versions = (chart) => [chart, ["v3.32.2", "v3.32.1"].map((version) => entry(`${chart}-${version}.tgz`))];
      return JSON.stringify({
        entries: Object.fromEntries(["tigera-operator", "crd.projectcalico.org.v1"].map(versions)),
      });
    }
    const file = name.replace(/\.sha256(sum)?$/, "");
    return url.startsWith("/dl.k8s.io/") ? digestOf(file) : `${digestOf(file).toUpperCase()}  ${file}\n`;
  }

  before(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "artifacts-"));
    asked = [];
    server = http.createServer(({ url }, response) => {
      asked.push(url);
      response.writeHead(url.includes("missing") ? 404 : 200).end(published(url));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    base = `http://127.0.0.1:${server.address().port}`;
  });
  after(() => {
    server.close();
    fs.rmSync(folder, { recursive: true });
  });

  it("lists exactly the addresses that nodes and Helm are given, each with its digest once fetched", async () => {
    const patch = {
      mirror,
      csiProxy: { enabled: true },
      addons: { cloudController: { enabled: false }, diskCsi: { enabled: false } },
    };
    const { files, images, notes } = JSON.parse(await run(azureCluster(patch), "--json", "--fetch-checksums", base));
    const ofNodes = planOf(patch).nodes.flatMap(({ downloads }) =>
      downloads.flatMap(({ url, sha256Url }) => [url, sha256Url ?? url]),
    );
    const releases = ofKind(await registerAddons((opts) => createAddons("demo", addonContext(patch), opts)), "Release");
    assert.deepEqual(
      releases.map(({ inputs }) => inputs.repositoryOpts),
      [undefined, undefined],
    );
    assert.deepEqual(
      new Set(files.map(({ mirrorUrl }) => mirrorUrl)),
      new Set([...ofNodes, ...releases.map(({ inputs }) => inputs.chart)]),
    );
    for (const { url, mirrorUrl, sha256, kind } of files) {
      assert.equal(mirrorUrl, url.replace("https://", mirror.files));
      if (url.includes("csi-proxy")) assert.match(sha256, /^e87a56f9/);
      else if (kind !== "checksums") assert.equal(sha256, digestOf(path.basename(url)), url);
    }
    for (const { image, mirrorImage } of images) assert.equal(mirrorImage, `mirror.test/k8s/${image}`);
    assert.deepEqual(notes, []);
  });

  it("prints the images of every add-on and Windows build on vSphere, and asks no server", async () => {
    asked.length = 0;
    const text = await run(
      vsphereCluster({
        mirror: { files: base },
        vsphere: { loadBalancerAddresses: ["192.0.2.100"] },
        coreDns: { image: "coredns:1" },
        addons: { gmsa: { enabled: true } },
        pools: { win: { windowsVersion: "2025" } },
      }),
    );
    const expected = `vsphere-cpi-1.34.0.tgz docker.io/library/coredns:1 /pause:3.10.1 /pause:3.10.2 kube-vip/kube-vip:v
      kube-vip-cloud-provider: k8s-gmsa-webhook: sigwindowstools/kube-proxy:v1.34.3 csi-vsphere/syncer: csi-attacher:
      cloud-provider-vsphere:v1.34.0 quay.io/tigera/operator:v1.42.3 quay.io/calico/node-windows:v3.32.1`;
    for (const part of expected.split(/\s+/)) assert.ok(text.includes(part), part);
    assert.doesNotMatch(text, /goldmane|whisker/);
    assert.deepEqual(asked, []);
  });

  it("names each digest that it could not fetch", async () => {
    const files = [
      { kind: "program", url: `${base}/a`, sha256Url: `${base}/missing` },
      { kind: "program", url: `${base}/b`, sha256Url: `${base}/other.sha256` },
      { kind: "chart", url: `${base}/c-1.tgz`, sha256Url: `${base}/index.yaml` },
    ];
    await assert.rejects(withChecksums(files), /answered 404[^]*no digest of b[^]*no digest of c-1.tgz/);
  });

  it("doubts the etcd tag of a patch release that it does not know, until the user names one", () => {
    const kubernetesVersion = "1.34.99";
    assert.deepEqual(listed({ kubernetesVersion }).notes[0].path, ["versions", "etcd"]);
    const named = listed({ kubernetesVersion, versions: { etcd: "3.6.9-0" } });
    assert.deepEqual(named.notes, []);
    assert.ok(namesOf(named).includes("registry.k8s.io/etcd:3.6.9-0"));
  });

  it("knows the images of every pinned chart", () => {
    const releases = supportedMinors.flatMap((minor) => [
      { chart: "tigera-operator", version: pinned.calicoVersions[minor] },
      { chart: "cloud-provider-azure", version: azure.azureCloudControllerVersions[minor].chart },
      { chart: "azuredisk-csi-driver", version: azure.azureDiskVersions[minor] },
    ]);
    assert.deepEqual(listed({}, releases).notes, []);
    const ofVSphere = supportedMinors.map((minor) => ({
      chart: "vsphere-cpi",
      version: vsphere.vsphereCloudProviderVersions[minor],
    }));
    assert.deepEqual(listArtifacts(checkCluster(vsphereCluster()).spec, { releases: ofVSphere, images: [] }).notes, []);
  });

  it("follows a chart's image values, and doubts those and any other version", () => {
    const values = { image: { baseRepo: "disk.test" }, controller: { replicas: 1 } };
    const artifacts = listed({ addons: { diskCsi: { values } } }, [
      { chart: "azuredisk-csi-driver", version: "v1.35.0", values },
    ]);
    assert.ok(namesOf(artifacts).includes("disk.test/oss/v2/kubernetes-csi/azuredisk-csi:v1.35.0-windows-hp"));
    assert.match(artifacts.files.at(-1).url, /charts\/v1.35.0\/azuredisk-csi-driver-1.35.0.tgz$/);
    assert.deepEqual(
      artifacts.notes.map(({ path }) => path.join(".")),
      ["addons.diskCsi.version", "addons.diskCsi.values"],
    );
    assert.match(artifacts.notes[1].message, /because of image.baseRepo\. /);
  });
});
