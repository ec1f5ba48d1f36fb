import assert from "node:assert/strict";
import { apiServerReleases } from "../../rig/releases";
import { planOf } from "../helpers/clusters";
import { serveApi, useMaster } from "../helpers/master";
import { claimsOf } from "../helpers/tokens";

/** One sorts after kubeadm's and the other before it. */
const [KUBEADM, A, B] = ["https://kubernetes.default.svc.cluster.local", "https://z.example/a", "https://b.example"];
const ACCOUNTS = "/api/v1/namespaces/default/serviceaccounts";

for (const kubernetesVersion of apiServerReleases) {
  describe(`the real API server ${kubernetesVersion}, as its issuer changes`, () => {
    const master = useMaster(kubernetesVersion);
    const post = (path, body) => master.ask("kube-apiserver", `POST ${path}`, { body });
    const accepts = async (token) => (await master.ask("kube-apiserver", "GET /api", { as: token })).status === 200;

    /** Restarts it on the same etcd, and gives a new token such as a pod gets. */
    async function tokenUnder(flags, issuer) {
      const [node] = planOf({ kubernetesVersion, controlPlane: { count: 1, apiServer: { flags } } }).nodes;
      assert.equal(await serveApi(master, node), undefined);
      await post(ACCOUNTS, { metadata: { name: "app" } });
      const { token } = JSON.parse((await post(`${ACCOUNTS}/app/token`, { spec: {} })).text).status;
      assert.equal(claimsOf(token).iss, issuer);
      return token;
    }

    it("signs for the first issuer, and accepts the tokens of each that is kept, whatever their audiences", async () => {
      await master.startEmptyEtcd();
      const first = await tokenUnder({}, KUBEADM);
      const own = { "service-account-issuer": A, "service-account-jwks-uri": `${A}/keys`, "api-audiences": "vault" };
      const ofA = await tokenUnder(own, A);
      assert.ok(await accepts(first), "from kubeadm's to one's own");
      const { text } = await master.ask("kube-apiserver", "GET /.well-known/openid-configuration");
      assert.deepEqual([JSON.parse(text).issuer, JSON.parse(text).jwks_uri], [A, `${A}/keys`]);

      const ofB = await tokenUnder({ "service-account-issuer": `${B},${A}` }, B);
      assert.ok((await accepts(first)) && (await accepts(ofA)), "from one's own to another");

      // This is also a master that has learnt of B, and has yet to take the change that makes B sign.
      await tokenUnder({ "service-account-issuer": `${KUBEADM},${B}` }, KUBEADM);
      assert.ok((await accepts(first)) && (await accepts(ofB)), "back to kubeadm's");
      assert.ok(!(await accepts(ofA)), "an issuer that was dropped");
    });
  });
}
