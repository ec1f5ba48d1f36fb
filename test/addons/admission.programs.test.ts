import assert from "node:assert/strict";
import semver from "semver";
import { apiServerReleases } from "../../rig/releases";
import { until } from "../../rig/until";
import { addons, web, withGmsa } from "./admission-support";
import { ownObjects, useApiServer } from "./api-server";
import { taints } from "./support";

const podSpec = (fields) => ({ containers: [{ name: "main", image: "app" }], ...fields });
const pod = (fields) => ({ apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec: podSpec(fields) });
const on = (name, selected?) => ({ os: { name }, ...(selected && { nodeSelector: { "kubernetes.io/os": selected } }) });

for (const kubernetesVersion of apiServerReleases) {
  describe(`admission on the real API server ${kubernetesVersion}`, function () {
    this.timeout(300_000);
    const api = useApiServer(kubernetesVersion);
    const mutates = semver.gte(kubernetesVersion, "1.36.0");
    const apply = (items) =>
      api.kubectl(
        ["apply", "--validate=strict", "--filename=-"],
        JSON.stringify({ apiVersion: "v1", kind: "List", items }),
      );
    const admit = async (object) =>
      JSON.parse(
        await api.kubectl(["create", "--dry-run=server", "--output=json", "--filename=-"], JSON.stringify(object)),
      );
    const refusalOf = (object) =>
      admit(object).then(
        () => "admitted",
        ({ message }) => message,
      );

    before(async () => {
      const objects = ownObjects(await addons({ ...withGmsa, kubernetesVersion }));
      await api.kubectl(["create", "serviceaccount", "default"]);
      await apply(objects.filter(({ kind }) => kind !== "GMSACredentialSpec"));
      await until("the definition", () => apply(objects.filter(({ kind }) => kind === "GMSACredentialSpec")));
      await until(
        "the policies",
        async () =>
          (!mutates || (await admit(pod(on("linux")))).spec.nodeSelector) &&
          (await refusalOf(pod(on("linux", "windows")))) !== "admitted",
      );
    });

    it("refuses a pod whose system contradicts its selector, and gives the fix", async () => {
      assert.match(
        await refusalOf(pod(on("windows", "linux"))),
        /spec\.os\.name is windows, but the node selector asks for linux\. Set kubernetes\.io\/os: windows/,
      );
      assert.match(await refusalOf(pod({ ...on("linux"), runtimeClassName: "windows" })), /asks for windows/);
      const ofBuild = { nodeSelector: { "node.kubernetes.io/windows-build": "10.0.20348" } };
      assert.match(await refusalOf(pod({ ...on("linux"), ...ofBuild })), /asks for a build of Windows/);
    });

    it("refuses the same in a workload, and admits what agrees or says nothing", async () => {
      const labels = { app: "w" };
      const deployment = (fields) => ({
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name: "w" },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec(fields) } },
      });
      const cronJob = (fields) => ({
        apiVersion: "batch/v1",
        kind: "CronJob",
        metadata: { name: "w" },
        spec: {
          schedule: "@daily",
          jobTemplate: { spec: { template: { spec: podSpec({ ...fields, restartPolicy: "Never" }) } } },
        },
      });
      for (const make of [deployment, cronJob, pod]) {
        assert.match(await refusalOf(make(on("linux", "windows"))), /asks for windows/);
        for (const fields of [
          on("windows", "windows"),
          on("linux"),
          { nodeSelector: { "kubernetes.io/os": "windows" } },
          {},
        ]) {
          assert.equal(await refusalOf(make(fields)), "admitted");
        }
      }
    });

    (mutates ? it : it.skip)(
      "from 1.36, derives the selector and the toleration, and keeps the pod's own",
      async () => {
        const placement = async (fields) => {
          const { nodeSelector, tolerations } = (await admit(pod(fields))).spec;
          return [nodeSelector, tolerations.filter(({ key }) => !key?.startsWith("node.kubernetes.io/"))];
        };
        const [windows, own] = [{ "kubernetes.io/os": "windows" }, { key: "os", operator: "Exists" }];
        const derived = { ...taints.windows, operator: "Equal" };
        assert.deepEqual(await placement(on("windows")), [windows, [derived]]);
        assert.deepEqual(await placement({ ...on("windows"), nodeSelector: { team: "a" }, tolerations: [own] }), [
          { ...windows, team: "a" },
          [own],
        ]);
        assert.deepEqual(await placement(on("linux")), [{ "kubernetes.io/os": "linux" }, []]);
        assert.deepEqual(await placement({}), [undefined, []]);
      },
    );

    it("sends the gMSA webhook, which does not run here, only the pods that use a spec", async () => {
      const using = (field) => ({
        securityContext: { windowsOptions: { [field]: field.endsWith("Name") ? "web" : "{}" } },
      });
      for (const field of ["gmsaCredentialSpecName", "gmsaCredentialSpec"]) {
        assert.match(await refusalOf(pod(using(field))), /failed calling webhook/);
        assert.match(
          await refusalOf(pod({ containers: [{ name: "main", image: "app", ...using(field) }] })),
          /failed calling webhook/,
        );
      }
      assert.equal(
        await refusalOf(pod({ securityContext: { windowsOptions: { runAsUserName: "ContainerUser" } } })),
        "admitted",
      );
    });

    it("stores a credential spec whole, for the named service account alone", async () => {
      const { credspec } = JSON.parse(await api.kubectl(["get", "gmsacredentialspec", "web", "--output=json"]));
      assert.deepEqual(credspec, {
        CmsPlugins: ["ActiveDirectory"],
        DomainJoinConfig: {
          MachineAccountName: "WebApp01",
          DnsName: "corp.example",
          DnsTreeName: "corp.example",
          NetBiosName: "CORP",
          Guid: web.guid,
          Sid: web.sid,
        },
        ActiveDirectoryConfig: {
          GroupManagedServiceAccounts: [
            { Name: "WebApp01", Scope: "corp.example" },
            { Name: "WebApp01", Scope: "CORP" },
          ],
        },
      });
      const may = (account, verb, spec) =>
        api
          .kubectl(["auth", "can-i", verb, `gmsacredentialspecs/${spec}`, `--as=system:serviceaccount:${account}`])
          .then(
            () => true,
            () => false,
          );
      const answers = [
        may("billing:web", "use", "web"),
        may("billing:web", "use", "other"),
        may("other:web", "use", "web"),
        may("kube-system:gmsa-webhook", "get", "web"),
      ];
      assert.deepEqual(await Promise.all(answers), [true, false, false, true]);
    });
  });
}
