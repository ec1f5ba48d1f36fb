// Real previews of a restore, a revocation and a rotation. Azure's cluster has a container, and vSphere's a bucket.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import path from "node:path";
import { promisify } from "node:util";
import { subscriptionId } from "../../rig/azure/types";
import { clusterFile } from "../../rig/deployment";
import { createAuthority } from "../../rig/lab/company";
import { root } from "../cli/command";
import { save } from "../description/file/files";
import { actionsIn, answerOf } from "../diff/support";
import { azureCluster, patched, vsphereCluster } from "../helpers/clusters";
import { slowInEngine as slow } from "../helpers/quick";
import { claimsOf } from "../helpers/tokens";
import { requireTool } from "../helpers/tools";
import { startProxy, startStore } from "../snapshots/support";
import { succeeded, useDeployment } from "./support";

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const storageAccountId = `/subscriptions/${subscriptionId}/resourceGroups/safe/providers/Microsoft.Storage/storageAccounts/vault1`;
const small = { controlPlane: { count: 1 }, pools: { win: null, lin: { count: 1 } } };

for (const platform of ["Azure", "vSphere"]) {
  slow.describe(`review of a recovery, against the real engine on ${platform}`, function () {
    this.timeout(900_000);
    this.bail(true);
    let store, proxy, first, snapshot;

    before(async () => {
      const { certificate, tls } = await createAuthority({ dnsNames: ["vault1.blob.core.windows.net"] });
      store = await startStore(platform === "Azure" ? tls : undefined);
      proxy = await startProxy(store);
      const s3 = { bucket: "backups", endpoint: store.endpoint, accessKeyId: "id", secretAccessKey: { secret: "key" } };
      const container = { azure: { snapshotContainer: { storageAccountId, name: "backups" } } };
      first = patched(
        platform === "Azure"
          ? azureCluster({ ...container, trustedCertificates: [certificate] })
          : vsphereCluster({ etcdSnapshots: { s3 } }),
        { ...small, etcdSnapshots: { folder: "clusters/prod" } },
      );
    });
    const deployment = useDeployment(() => first);
    after(() => [store, proxy].forEach((server) => server?.close()));

    before(async () => {
      const { stack, cloud } = deployment;
      const account = { resourceGroupName: "safe", accountName: "vault1", location: "westeurope" };
      for (const kind of ["ResourceGroup", "StorageAccount"]) await cloud.put(kind, account);
      await cloud.put("BlobContainer", { ...account, containerName: "backups", publicAccess: "None" });
      const environment = { ...stack.environment(), ...proxy.environment, NO_PROXY: "127.0.0.1,localhost" };
      stack.environment = () => environment;
      await stack.setConfig("key", "the-secret", { secret: true });
      succeeded(await stack.up());
      const { resources } = (await stack.export("--show-secrets")).deployment;
      const output = (urn, field) => {
        const value = resources.find((resource) => resource.urn.endsWith(urn)).outputs[field];
        return value.plaintext ? JSON.parse(value.plaintext) : value;
      };
      const ca = new X509Certificate(output("SelfSignedCert::cluster-ca", "certPem"));
      snapshot = `20270101T060000Z-scheduled-${sha256(ca.raw).slice(0, 12)}`;
      const etcdKey = output("PrivateKey::cluster-etcd-ca", "privateKeyPem");
      store.send(snapshot, undefined, sha256(`hybrid-k8s snapshots\n${etcdKey}`));
    });

    async function reportsOn(patch) {
      const after = patched(first, patch);
      deployment.change(after);
      const { stdout } = await deployment.stack.preview("--json");
      return { stdout, review: answerOf("review", save(stdout)), diff: answerOf("diff", save(first), save(after)) };
    }

    if (platform === "vSphere") {
      it("lists the snapshot with the key in the stack's config", async function () {
        const environment = deployment.stack.environment();
        const env = { ...environment, PATH: path.dirname(await requireTool(this, "pulumi")) };
        const args = [path.join(root, "dist/cli/start.js"), "snapshots", clusterFile, "--stack", "dev"];
        const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: deployment.stack.project, env });
        assert.match(stdout, new RegExp(snapshot));
      });
    }

    it("announces a restore as diff does, and shows no account", async () => {
      const { stdout, review, diff } = await reportsOn({ restore: { snapshot } });
      assert.deepEqual(
        review.clusters?.[0].restore,
        { ...diff.clusters[0].restore, isSaved: true },
        stdout.slice(-2000),
      );
      for (const report of [review, diff])
        assert.deepEqual(actionsIn(report), { "demo-master-0": "replace", "demo-lin-0": "reconfigure" });
      const { authorization } = store.requests.at(-1).headers;
      if (platform === "Azure") {
        assert.equal(claimsOf(authorization).aud, "https://storage.azure.com");
        assert.ok(!stdout.includes(authorization.split(".")[1]));
      } else assert.match(authorization, /Credential=id\//);
      assert.ok(!stdout.includes("the-secret") && !stdout.includes(deployment.cloud.token));
    });

    it("refuses a damaged snapshot", async () => {
      const file = store.objects.get(`clusters/prod/${snapshot}.db`);
      file[100] ^= 1;
      const [{ path, message }] = (await reportsOn({ restore: { snapshot } })).review.errors;
      assert.deepEqual([path, /is damaged/.test(message)], ["restore.snapshot", true], message);
    });

    it("announces both revisions as diff does", async () => {
      const raised = { access: { kubeconfigRevision: 1 }, controlPlane: { encryptionKeyRevision: 1 } };
      const { review, diff } = await reportsOn(raised);
      for (const { clusters } of [review, diff])
        assert.deepEqual(clusters[0].renewals, ["kubeconfig", "encryptionKey"]);
      assert.deepEqual(actionsIn(review), actionsIn(diff));
    });
  });
}
