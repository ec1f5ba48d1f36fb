import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { RealApiServer } from "../../rig/api-server";
import { findTool } from "../../rig/tools";
import { claimsOf } from "../helpers/tokens";

/**
 * A relying party that, like Entra ID, is told only an issuer's URL and an audience. It is another API server, signing
 * people in with OpenID Connect: it shares no key with the cluster, and its verifier is CoreOS's go-oidc. For it, the
 * issuer's host is a server on the lab's loopback.
 *
 * @param read Gives what stands at a URL.
 */
export async function startRelyingParty(issuer: string, audience: string, read) {
  const { hostname } = new URL(issuer);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-issuer-"));
  const request = `req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=issuer -addext subjectAltName=DNS:${hostname}`;
  const pem = execFileSync("openssl", request.split(" "), { encoding: "utf8", stdio: "pipe" });
  fs.writeFileSync(`${folder}/ca.pem`, pem.slice(pem.indexOf("-----BEGIN CERTIFICATE")));
  fs.writeFileSync(`${folder}/hosts`, `127.0.0.1 localhost ${hostname}\n`);

  const asked: string[] = [];
  const host = https.createServer({ key: pem, cert: pem }, ({ headers, url }, response) => {
    asked.push(`https://${headers.host}${url}`);
    const found = read(asked.at(-1));
    response.writeHead(found ? 200 : 404, { "content-type": found?.type ?? "text/plain" }).end(found?.text);
  });
  await once(host.listen(443, "127.0.0.1"), "listening");

  const programs = ["etcd", "kube-apiserver", "kubectl"].map(async (name) => [name, await findTool(name)]);
  const server = new RealApiServer(Object.fromEntries(await Promise.all(programs)));
  const flags = { "issuer-url": issuer, "client-id": audience, "ca-file": `${folder}/ca.pem`, "username-prefix": "-" };
  const close = async () => {
    await server.close();
    host.close().closeAllConnections();
    fs.rmSync(folder, { recursive: true });
  };
  const withHosts = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', `${folder}/hosts`];
  await server.start(Object.fromEntries(Object.entries(flags).map(([name, value]) => [`oidc-${name}`, value])), [
    "env",
    `PATH=${process.env.PATH}`,
    ...withHosts,
  ]);
  return {
    asked,
    close,
    /** The `sub` claim of a token that it trusts. */
    async subjectOf(token: string): Promise<string | undefined> {
      const review = { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token } };
      const { status } = JSON.parse(await server.kubectl(["create", "-o=json", "-f=-"], JSON.stringify(review)));
      return status.authenticated ? status.user.username : undefined;
    },
  };
}

/** Asks one master, past the load balancer. The status is 0 when nothing answers. */
function ask(host: string, request: string, credentials, body?) {
  const [method, url] = request.split(" ");
  const { token, ...tls } = credentials;
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const options = { ...tls, host, port: 6443, method, path: url, headers, agent: false };
  return new Promise<{ status: number; text: string }>((resolve) => {
    const unanswered = () => resolve({ status: 0, text: "" });
    const sent = https.request({ ...options, signal: AbortSignal.timeout(5000) }, (response) => {
      let text = "";
      response.on("data", (part) => (text += part)).on("error", unanswered);
      response.on("end", () => resolve({ status: response.statusCode!, text }));
    });
    sent.on("error", unanswered).end(body && JSON.stringify(body));
  });
}

/** While `work` runs, shows every master the newest token of every master. Gives "ISSUER: STATUS" for each sort of answer. */
export async function answersDuring(work: () => Promise<unknown>, kubeconfig: string, masters: string[]) {
  const { clusters, users } = parse(kubeconfig);
  const decoded = (text) => Buffer.from(text, "base64");
  const ca = decoded(clusters[0].cluster["certificate-authority-data"]);
  const [cert, key] = ["certificate", "key"].map((part) => decoded(users[0].user[`client-${part}-data`]));
  const isReady = async (master) => (await ask(master, "GET /readyz", { ca })).status === 200;
  const [tokens, answers] = [new Map<string, string>(), new Set<string>()];

  async function round(master) {
    const account = "/api/v1/namespaces/default/serviceaccounts/default";
    const minted = await ask(master, `POST ${account}/token`, { ca, cert, key }, { spec: {} });
    if (minted.status === 201) tokens.set(master, JSON.parse(minted.text).status.token);
    for (const token of [...tokens.values()]) {
      if (!(await isReady(master))) return;
      const { status } = await ask(master, "GET /api", { ca, token });
      if (status === 200 || status === 401) answers.add(`${claimsOf(token).iss}: ${status}`);
    }
  }

  let isDone = false;
  const working = work().finally(() => (isDone = true));
  const asking = masters.map(async (master) => {
    while (!isDone) await round(master).then(() => sleep(1500));
  });
  await Promise.all([working, ...asking]);
  return [...answers].sort();
}
