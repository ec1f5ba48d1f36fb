// Lets one node join. Its VM has had the bootstrap token since it was created, but the token is valid only during this
// wait.
import { setupBundle } from "../bootstrap";
import { platformOfNode } from "../bootstrap/platform-of-node";
import { type Api, factsOf } from "../kube/api";
import { hasJoined, type KubeNode, NODES } from "../kube/nodes";
import { persist, waitFor } from "../kube/wait";
import { nodePaths } from "../support/node-paths";
import { DomainOffer } from "./domain-offer";
import { howToReplace, type Joining } from "./member";
import { joinTokenOf, type NodeRecord, tokenIdOf } from "./node-record";
import { BOOTSTRAPPERS, openReports, readReports } from "./setup-reports";
import { offerSetup, withdrawSetup } from "./setup-secret";

const SECRETS = "/api/v1/namespaces/kube-system/secrets";

const secretNameOf = (tokenId: string) => `bootstrap-token-${tokenId}`;

const withdrawToken = (api: Api, tokenId: string): Promise<void> => api.remove(`${SECRETS}/${secretNameOf(tokenId)}`);

/** Deletes the token that the run which wrote this record may have left active, unless it is `kept`. */
export async function withdrawRecordedToken(api: Api, record: NodeRecord | undefined, kept = ""): Promise<void> {
  const id = record?.joinTokenId ?? record?.tokenId;
  if (id === undefined || id === tokenIdOf(kept) || record?.departure) return;
  await persist(api, "an earlier join token to be deleted", () => withdrawToken(api, id));
}

const deactivate = (member: Joining) =>
  Promise.all([withdrawToken(member.api, tokenIdOf(joinTokenOf(member))), withdrawSetup(member.api, member.node.name)]);

/** Deletes the node's token and its setup. */
export async function closeAdmission(member: Joining): Promise<void> {
  await persist(member.api, `the token of ${member.node.name} to be deleted`, () => deactivate(member));
}

function tokenSecret({ context, node }: Joining, token: string, seconds: number) {
  const [id = "", secret] = token.split(".");
  return {
    metadata: { name: secretNameOf(id) },
    type: "bootstrap.kubernetes.io/token",
    stringData: {
      description: `Lets ${node.name} join.`,
      "token-id": id,
      "token-secret": secret,
      // Bounds its life if Pulumi is killed before it can delete it.
      expiration: new Date(context.clock.now() + (seconds + 300) * 1000).toISOString().replace(/\.\d+Z$/, "Z"),
      "usage-bootstrap-authentication": "true",
      "auth-extra-groups": BOOTSTRAPPERS,
    },
  };
}

/**
 * A node retries a failed setup by itself. `kubeadm join` may fail while masters restart, but any other step
 * that fails three times will go on failing.
 */
const isHopeless = (reports: readonly string[]) =>
  reports.length >= 3 && reports.slice(-3).every((report) => !report.startsWith("FAILED JoinFailed"));

function domainOfferOf({ context, node, machineId, domainAccount }: Joining): DomainOffer | undefined {
  if (!node.domain || !domainAccount) return undefined;
  const providerId = platformOfNode(context.platforms, node).bootstrap.providerIdOf?.(machineId);
  return new DomainOffer(context, node.domain, domainAccount, providerId);
}

export async function admit(candidate: Joining, seconds: number): Promise<void> {
  const { context, api, node, access, accounts } = candidate;
  const token = joinTokenOf(candidate);
  const secret = tokenSecret(candidate, token, seconds);
  const advice = `Its setup log is ${nodePaths[node.os].setupLog}. Run \`pulumi up\` again once that is fixed, or ${howToReplace(candidate)}.`;
  const domain = domainOfferOf(candidate);
  let [active, offered] = [false, false];
  const offer = async () => {
    const files = setupBundle(platformOfNode(context.platforms, node).bootstrap, node, {
      facts: factsOf(access),
      accounts,
    });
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
  api.progress.step("Waiting to join.");
  try {
    await waitFor(api, { what: `${node.name} to join`, status: "Waiting to join", seconds, advice }, async () => {
      const live = await api.find<KubeNode>(`${NODES}/${node.name}`);
      if (hasJoined(live, node.role === "controlPlane")) return undefined;
      if (!active) await activate();
      // Failures are read last, so that all from before the node asked for the account are seen, and not blamed on it.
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
    await deactivate(candidate).catch(() => undefined);
    throw error;
  } finally {
    domain?.close();
  }
  await closeAdmission(candidate);
}
