// Lets one node in. Its token has been in its boot data all along, and is valid only during this.
import { setupBundle } from "../bootstrap";
import { platformOfNode } from "../bootstrap/platform-of-node";
import { platforms } from "../platforms";
import type { Account, NodeAccounts } from "../bootstrap/types";
import type { NodePlan } from "../plan/types";
import { nodePaths } from "../support/node-paths";
import { type Access, Api, factsOf, persist, waitFor } from "../kube/api";
import { DomainOffer } from "./domain-offer";
import { hasJoined, type KubeNode, NODES } from "../kube/nodes";
import { BOOTSTRAPPERS, openReports, readReports } from "./setup-reports";
import { offerSetup, withdrawSetup } from "./setup-secret";

const SECRETS = "/api/v1/namespaces/kube-system/secrets";

interface Candidate {
  readonly node: NodePlan;
  readonly access: Access;
  readonly token: string;
  readonly machineId: string;
  readonly accounts?: NodeAccounts;
  readonly domainAccount?: Account;
}

function tokenSecret(token: string, node: NodePlan, seconds: number) {
  const [id = "", secret] = token.split(".");
  return {
    metadata: { name: `bootstrap-token-${id}` },
    type: "bootstrap.kubernetes.io/token",
    stringData: {
      description: `Lets ${node.name} join.`,
      "token-id": id,
      "token-secret": secret,
      // Bounds its life if Pulumi is killed before it can delete it.
      expiration: new Date(Date.now() + (seconds + 300) * 1000).toISOString().replace(/\.\d+Z$/, "Z"),
      "usage-bootstrap-authentication": "true",
      "auth-extra-groups": BOOTSTRAPPERS,
    },
  };
}

/** A node repeats a failed setup. A join may fail for as long as masters come and go, but nothing else mends itself. */
const isHopeless = (reports: readonly string[]) =>
  reports.length >= 3 && reports.slice(-3).every((report) => !report.startsWith("FAILED JoinFailed"));

function domainOfferOf({ node, machineId, domainAccount }: Candidate): DomainOffer | undefined {
  const providerId = platformOfNode(platforms, node).bootstrap.providerIdOf?.(machineId);
  return node.domain && domainAccount && new DomainOffer(node.domain, domainAccount, providerId);
}

export async function admit(candidate: Candidate, seconds: number): Promise<void> {
  const { node, access, token, accounts } = candidate;
  const api = new Api(access);
  const secret = tokenSecret(token, node, seconds);
  const advice = `Its setup log is ${nodePaths[node.os].setupLog}. Run \`pulumi up\` again once that is mended.`;
  const domain = domainOfferOf(candidate);
  let [active, offered] = [false, false];
  const offer = async () => {
    const files = setupBundle(platformOfNode(platforms, node).bootstrap, node, { facts: factsOf(access), accounts });
    await offerSetup(api, node.name, token, { files, ...domain?.data });
    offered = true;
  };
  const followDomain = async (progress: readonly string[], reports: readonly string[]) => {
    if (domain === undefined) return;
    if (domain.follow(node.name, progress, reports)) offered = false;
    if (domain.refusal !== undefined) {
      throw new Error(`${node.name} cannot join its domain. ${domain.refusal} Then run \`pulumi up\` again.`);
    }
    if (!offered) await offer();
  };
  const activate = async () => {
    await openReports(api, node.name);
    if (node.role === "agent") await offer();
    await api.put(SECRETS, secret);
    active = true;
  };
  const deactivate = () =>
    Promise.all([api.remove(`${SECRETS}/${secret.metadata.name}`), withdrawSetup(api, node.name)]);
  try {
    await waitFor({ what: `${node.name} to join`, seconds, advice }, async () => {
      const live = await api.find<KubeNode>(`${NODES}/${node.name}`);
      if (hasJoined(live, node.role === "controlPlane")) return undefined;
      if (!active) await activate();
      // In this order, every failure from before the node asked for the account is seen, and so is not blamed on it.
      const progress = domain ? await readReports(api, node.name, "DomainJoin") : [];
      const reports = await readReports(api, node.name);
      await followDomain(progress, reports);
      const said = `Its setup reports: ${reports.at(-1) ?? ""}`;
      if (isHopeless(reports)) throw new Error(`Gave up on waiting for ${node.name} to join. ${said} ${advice}`);
      if (reports.length > 0) return said;
      return live
        ? "Its kubelet has registered, but kubeadm has not finished making it a master."
        : `It has not registered: its setup is under way or has stopped, or it cannot reach ${api.server}.`;
    });
  } catch (error) {
    await deactivate().catch(() => undefined);
    throw error;
  } finally {
    domain?.close();
  }
  await persist(`the token of ${node.name} to be deleted`, deactivate);
}
