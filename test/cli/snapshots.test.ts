// With no cluster at all. `pulumi` and `az` are scripts that note how they were called.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { createAuthority } from "../../rig/lab/company";
import { newFolder, save } from "../description/file/files";
import { azureCluster, vsphereCluster } from "../helpers/clusters";
import { clusterId, database, type MemoryStore, name, startProxy, startStore } from "../snapshots/support";
import { root } from "./command";
import { project } from "./program-support";

describe("hybrid-k8s snapshots", () => {
  let store: MemoryStore, bin: string;
  const newer = `20270102T060000Z-before-upgrade-${clusterId}`;
  const folder = "clusters/prod";
  const fileWith = (account) =>
    save(
      vsphereCluster({ etcdSnapshots: { folder, s3: { bucket: "backups", endpoint: store.endpoint, ...account } } }),
    );
  const inConfig = { accessKeyId: { secret: "storeId" }, secretAccessKey: { secret: "storeKey" } };
  const program = (command: string, script: string) =>
    fs.writeFileSync(path.join(bin, command), `#!/bin/sh\necho "$@" >>"$0.calls"\n${script}\n`, { mode: 0o755 });
  const callsOf = (command: string) => fs.readFileSync(path.join(bin, `${command}.calls`), "utf8");
  const itWithScripts = process.platform === "win32" ? it.skip : it;

  async function cli(args: string[], env = {}) {
    const command = [path.join(root, "dist/cli/start.js"), "snapshots", ...args];
    const child = spawn(process.execPath, command, { env: { PATH: bin, ...env } });
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { stdout, stderr, status };
  }

  beforeEach(async () => {
    [store, bin] = [await startStore(), newFolder()];
  });
  afterEach(() => store.close());

  it("lists the newest first, with the key from the environment, and warns of a second cluster", async () => {
    const env = { HYBRID_K8S_ACCESS_KEY_ID: "env-id", HYBRID_K8S_SECRET_ACCESS_KEY: "env-key" };
    assert.match(
      (await cli([fileWith(inConfig)], env)).stdout,
      /^0 snapshots in the folder clusters\/prod of the bucket/,
    );
    store.send(name, database(384));
    store.send(newer);
    const { stdout, stderr, status } = await cli([fileWith(inConfig)], env);
    assert.match(stdout, new RegExp(`^NAME +AGE +SIZE\n${newer} .*\n${name} .* 1\\.5 MiB\n\n2 snapshots in`));
    assert.deepEqual([status, stderr], [0, ""]);
    assert.match(store.requests[0].headers.authorization!, /Credential=env-id\//);

    store.send(name.replace(clusterId, "0123456789ab"));
    assert.match((await cli([fileWith(inConfig)], env)).stderr, /of several clusters/);
  });

  itWithScripts("takes from the stack's config what the file does not give", async () => {
    program("pulumi", "echo from-config");
    store.send(name);
    const { stdout } = await cli([fileWith({ ...inConfig, accessKeyId: "file-id" }), "--stack", "prod", "--json"]);
    const expected = { name, takenAt: "2027-01-01T06:00:00Z", kind: "scheduled", clusterId, bytes: 4176 };
    assert.deepEqual(JSON.parse(stdout), { snapshots: [expected] });
    assert.equal(callsOf("pulumi"), "config get --non-interactive --stack=prod -- storeKey\n");
    assert.match(store.requests[0].headers.authorization!, /Credential=file-id\//);
  });

  itWithScripts("asks the config of the project that it was given, and not of the working folder's", async () => {
    program("pulumi", "[ -f cluster.json ] && echo from-project");
    const secure = { secure: "v1:abc" };
    const given = project({
      "cluster.json": fs.readFileSync(fileWith(inConfig), "utf8"),
      "Pulumi.dev.yaml": JSON.stringify({ config: { "demo:storeId": secure, "demo:storeKey": secure } }),
      "index.js": `const { VSphereCluster, loadClusterFile } = require("pulumi-hybrid-k8s");
        new VSphereCluster("one", loadClusterFile("cluster.json"));`,
    });
    const { status, stderr } = await cli([given]);
    assert.equal(status, 0, stderr);
    assert.match(store.requests[0].headers.authorization!, /Credential=from-project\//);
  });

  itWithScripts("says how else to give a key that it cannot get, and asks the store nothing", async () => {
    const file = fileWith(inConfig);
    assert.match((await cli([file])).stderr, /ENOENT.* set HYBRID_K8S_ACCESS_KEY_ID/);
    program("pulumi", "echo 'error: no stack selected' >&2; exit 1");
    const { status, stderr } = await cli([file]);
    assert.match(stderr, /`pulumi config get storeId` failed: error: no stack selected\. .*--stack/);
    const spaced = await cli([file], { HYBRID_K8S_ACCESS_KEY_ID: "top secret" });
    assert.match(spaced.stderr, /etcdSnapshots.s3.accessKeyId\n.*visible ASCII/);
    assert.deepEqual([status, spaced.stderr.includes("top secret"), store.requests], [1, false, []]);
  });

  it("refuses a file without a store", async () => {
    const { status, stderr } = await cli([save(azureCluster())]);
    assert.match(stderr, /There is no store.* Add etcdSnapshots.s3 or azure.snapshotContainer\./);
    assert.equal(status, 1);
  });

  itWithScripts(
    "reads a container with the token of `az`, through the proxy and with the file's authority",
    async () => {
      const { certificate, tls } = await createAuthority({ dnsNames: ["vault1.blob.core.windows.net"] });
      const account = await startStore(tls);
      account.send(name);
      const proxy = await startProxy(account);
      program("az", "echo from-az");
      const storageAccountId =
        "/subscriptions/0/resourceGroups/safe/providers/Microsoft.Storage/storageAccounts/vault1";
      const azure = { snapshotContainer: { storageAccountId, name: "backups" } };
      const file = save(azureCluster({ azure, etcdSnapshots: { folder }, trustedCertificates: [certificate] }));
      const env = proxy.environment;
      try {
        assert.match((await cli([file], env)).stdout, new RegExp(name));
        await cli([file], { ...env, HYBRID_K8S_STORAGE_TOKEN: "from-env" });
        assert.deepEqual(
          account.requests.map(({ headers }) => headers.authorization),
          ["Bearer from-az", "Bearer from-env"],
        );
        assert.match(callsOf("az"), /^account get-access-token --resource https:\/\/storage.azure.com .*\n$/);
      } finally {
        account.close();
        proxy.close();
      }
    },
  );
});
