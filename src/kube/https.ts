// The transport to a real API server.
import type { IncomingMessage } from "node:http";
import * as https from "node:https";
import { text as readText } from "node:stream/consumers";
import { type Access, refused, type Transport, unreachable, UntrustedServer } from "./api";

const TIMEOUT_SECONDS = 20;
const TOO_SLOW = "it did not answer in time";

/** OpenSSL's and Node's codes for a certificate of another authority, or for another address. */
const FOREIGN_CERTIFICATE = /^UNABLE_TO_(VERIFY|GET_ISSUER)|SELF_SIGNED|^CERT_SIGNATURE_FAILURE$|^ERR_TLS_CERT_ALTNAME/;

function failureOf(server: string, { name, message, code = "" }: NodeJS.ErrnoException): Error {
  if (FOREIGN_CERTIFICATE.test(code))
    return new UntrustedServer(`${server} does not have this cluster's certificate: ${message}.`);
  return unreachable(server, name === "AbortError" ? TOO_SLOW : message);
}

const optionsOf = ({ caCertificate, clientCertificate, clientKey, token }: Access) => ({
  ca: caCertificate,
  cert: clientCertificate,
  key: clientKey,
  headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
  // No connection is kept: behind a load balancer, the next request may need another master.
  agent: false,
});

export function httpsTransport(access: Access, timeoutSeconds = TIMEOUT_SECONDS): Transport {
  const { server } = access;
  const common = optionsOf(access);
  return {
    server,
    request(method, path, body) {
      const payload = body === undefined ? "" : JSON.stringify(body);
      const headers = {
        ...common.headers,
        "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
        // Node.js sends no length with a DELETE, and the server then ignores the options in its body.
        "content-length": Buffer.byteLength(payload),
      };
      const options = { ...common, method, headers, signal: AbortSignal.timeout(timeoutSeconds * 1000) };
      return new Promise((resolve, reject) => {
        const fail = (error: Error) => {
          reject(failureOf(server, error));
        };
        const request = https.request(server + path, options, (response) => {
          const chunks: Buffer[] = [];
          response.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", fail);
          response.on("end", () => {
            const retryAfter = response.headers["retry-after"];
            resolve({ status: response.statusCode ?? 0, body: Buffer.concat(chunks).toString(), retryAfter });
          });
        });
        request.on("error", fail).end(payload);
      });
    },
  };
}

/** A body of any size, as a stream. The time limit is on silence, not on the whole. */
export async function openStream(access: Access, path: string, signal?: AbortSignal): Promise<IncomingMessage> {
  const { server } = access;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = https.get(
      server + path,
      { ...optionsOf(access), signal, timeout: TIMEOUT_SECONDS * 1000 },
      resolve,
    );
    request.on("timeout", () => request.destroy(new Error(TOO_SLOW)));
    request.on("error", (error) => {
      reject(failureOf(server, error));
    });
  });
  const status = response.statusCode ?? 0;
  if (status === 200) return response;
  throw refused(server, "GET", path, { status, body: await readText(response) });
}
