import assert from "node:assert/strict";
import { readBlobAnonymously } from "../../rig/azure/storage";
import { until } from "../../rig/until";
import { errorsOf, succeeded } from "../engine/support";
import { slowInLab as slow } from "../helpers/quick";
import { claimsOf } from "../helpers/tokens";
import { labCluster, toolboxPod, useLab } from "./support";
import { answersDuring, startRelyingParty } from "./workload-identity-support";

const ISSUER = "https://oidc5f0c2a9e71d4b8.blob.core.windows.net/issuer";
const KUBEADMS = "https://kubernetes.default.svc.cluster.local";
const AUDIENCE = "api://AzureADTokenExchange";

/** The lab has no charts, so no webhook. */
const identity = (more = {}) => ({
  azure: { workloadIdentity: { storageAccount: "oidc5f0c2a9e71d4b8", webhook: { enabled: false }, ...more } },
});
const masters = (count) => ({ controlPlane: { count }, pools: null });

describe("a cluster with workload identity", function () {
  this.bail(true);
  const cluster = useLab(labCluster({ ...masters(1), ...identity() }));
  const published = (url) => readBlobAnonymously(cluster.cloud, url);
  let party;
  after(() => party?.close());

  /** The token that the kubelet projects into a pod, from a volume such as the webhook adds. */
  async function projectedToken(name, audience) {
    const volume = { name: "token", projected: { sources: [{ serviceAccountToken: { audience, path: "token" } }] } };
    const script = 'read -r token </identity/token; echo "$token"';
    const pod = toolboxPod(name, ["sh", "-c", script], { tolerations: [{ operator: "Exists" }], volumes: [volume] });
    pod.spec.containers[0].volumeMounts = [{ name: "token", mountPath: "/identity" }];
    await until("a pod", () => cluster.kubectl("create -f -", pod));
    await until(`${name} to end`, async () => (await cluster.get(`pod ${name}`)).status.phase === "Succeeded");
    return (await cluster.kubectl(`logs ${name}`)).trim();
  }

  it("comes up, and publishes the very documents that its API server serves", async () => {
    succeeded(await cluster.up());
    const { issuerUrl, issuerDocuments } = await cluster.stack.outputs();
    assert.equal(issuerUrl, ISSUER);
    for (const path of [".well-known/openid-configuration", "openid/v1/jwks"]) {
      const served = (await cluster.kubectl(`get --raw /${path}`)).trim();
      assert.deepEqual(published(`${ISSUER}/${path}`), { type: "application/json", text: served });
      assert.equal(issuerDocuments[path], served);
    }
  });

  it("gives a pod a token that verifies for one who knows only the issuer's URL", async () => {
    const starting = startRelyingParty(ISSUER, AUDIENCE, published).then((started) => (party = started));
    const [token, forVault] = await Promise.all([projectedToken("app", AUDIENCE), projectedToken("other", "vault")]);
    await starting;
    const subject = await until("the token to verify", () => party.subjectOf(token), 60);
    assert.equal(subject, "system:serviceaccount:default:default");
    assert.deepEqual(
      [...new Set(party.asked)],
      [`${ISSUER}/.well-known/openid-configuration`, `${ISSUER}/openid/v1/jwks`],
    );

    assert.equal(await party.subjectOf(forVault), undefined, "a token for another audience");
    const wrongSignature = [...token.split(".", 2), forVault.split(".")[2]].join(".");
    assert.equal(await party.subjectOf(wrongSignature), undefined, "a token with another's signature");
  });
});

const signerOf = async (cluster) => claimsOf(await cluster.kubectl("create token default")).iss;

async function answersDuringUp(cluster, patch) {
  const addresses = [...cluster.lab.nodes.values()].map(({ address }) => address);
  const { kubeconfig } = await cluster.stack.outputs();
  return answersDuring(async () => succeeded(await cluster.up(patch)), kubeconfig, addresses);
}

const bothAccepted = [`${KUBEADMS}: 200`, `${ISSUER}: 200`];

slow.describe("turning workload identity on, with three masters", function () {
  this.bail(true);
  const cluster = useLab(labCluster(masters(3)));

  it("is refused in one step", async () => {
    succeeded(await cluster.up());
    assert.match(errorsOf(await cluster.up(identity())), /Set acceptOnly: true here/);
    assert.deepEqual(cluster.cloud.list("StorageAccount"), []);
  });

  it("works in two, and no master turns a token away", async () => {
    assert.deepEqual(await answersDuringUp(cluster, identity({ acceptOnly: true })), [`${KUBEADMS}: 200`]);
    assert.deepEqual(await answersDuringUp(cluster, identity({ acceptOnly: false })), bothAccepted);
    assert.equal(await signerOf(cluster), ISSUER);
  });
});

slow.describe("turning workload identity off, with three masters that were built with it", function () {
  this.bail(true);
  const cluster = useLab(labCluster({ ...masters(3), ...identity() }));

  it("is refused in one step", async () => {
    succeeded(await cluster.up());
    assert.equal(await signerOf(cluster), ISSUER);
    assert.match(errorsOf(await cluster.up({ azure: { workloadIdentity: null } })), /with acceptOnly: true/);
  });

  it("begins with a step in which no master turns a token away", async () => {
    assert.deepEqual(await answersDuringUp(cluster, identity({ acceptOnly: true })), bothAccepted);
    assert.equal(await signerOf(cluster), KUBEADMS);
  });
});
