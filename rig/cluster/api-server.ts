import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { parse } from "yaml";
import { createKey, createRequest, signRequest } from "../providers/certificates";
import type { Props } from "../providers/provider";
import type { ObjectStore } from "./objects";
import { type Evict, type Request, respond } from "./rest";

export interface Authority {
  caCertPem: string;
  caPrivateKeyPem: string;
  /** Stands for all the other keys that a master is given. */
  etcdCertPem?: string;
}

async function read(request: IncomingMessage): Promise<Request> {
  return {
    method: request.method!,
    path: request.url!,
    body: parse(await text(request)) ?? undefined,
    applies: request.headers["content-type"]?.includes("apply-patch"),
    wantsTable: request.headers.accept?.includes("as=Table"),
    isAuthorized: (request.socket as TLSSocket).authorized,
  };
}

/** Serves the store as the Kubernetes API. */
export async function serveApi(
  store: ObjectStore,
  authority: Authority,
  address: string,
  port: number,
  { host = address, evict = (pod) => store.delete(pod) }: { host?: string; evict?: Evict } = {},
) {
  const { privateKeyPem } = await createKey({ algorithm: "ECDSA", ecdsaCurve: "P256" });
  const subject = { commonName: "kube-apiserver" };
  const { certPem } = await signRequest({
    ...authority,
    certRequestPem: await createRequest({ privateKeyPem, subject, ipAddresses: [address] }),
    allowedUses: ["digital_signature", "server_auth"],
    validityPeriodHours: 24,
  });
  const tls = { key: privateKeyPem, cert: certPem, ca: authority.caCertPem };
  const server = https.createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, (request, response) => {
    const send = (code: number, body: Props | string) =>
      typeof body === "string"
        ? response.writeHead(code, { "content-type": "text/plain" }).end(body)
        : response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body));
    read(request)
      .then((asked) => respond(store, evict, asked))
      .then(
        ({ status, body }) => send(status, body),
        ({ message }: Error) => send(500, { kind: "Status", status: "Failure", code: 500, message }),
      );
  });
  // The real server ignores a body whose length was not announced.
  server.on("clientError", ({ code }: NodeJS.ErrnoException, socket) => {
    if (code !== "HPE_CLOSED_CONNECTION") socket.destroy();
  });
  await once(server.listen(port, host), "listening");
  return {
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
