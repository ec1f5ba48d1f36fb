import assert from "node:assert/strict";
import { once } from "node:events";
import https from "node:https";
import { text } from "node:stream/consumers";
import { createKey, createRequest, signRequest } from "../../rig/providers/certificates";
import { FakeClock } from "../../rig/fake-clock";
import { Api } from "../../src/kube/api";
import { httpsTransport, openStream } from "../../src/kube/https";
import { persist } from "../../src/kube/wait";

async function identityOf(commonName, options) {
  const { privateKeyPem } = await createKey({ algorithm: "ECDSA", ecdsaCurve: "P256" });
  const certRequestPem = await createRequest({ privateKeyPem, subject: { commonName }, ipAddresses: ["127.0.0.1"] });
  const request = { certRequestPem, caPrivateKeyPem: privateKeyPem, validityPeriodHours: 1, ...options };
  return { key: privateKeyPem, cert: (await signRequest(request)).certPem };
}

const newAuthority = () => identityOf("ca", { isCaCertificate: true, allowedUses: ["cert_signing"] });

describe("the HTTPS transport", () => {
  let server, access, admin;

  before(async () => {
    const ca = await newAuthority();
    const signed = (name, use) =>
      identityOf(name, { caCertPem: ca.cert, caPrivateKeyPem: ca.key, allowedUses: ["digital_signature", use] });
    const tls = { ...(await signed("api", "server_auth")), ca: ca.cert, requestCert: true, rejectUnauthorized: false };
    server = https.createServer(tls, async (request, response) => {
      if (request.url === "/silent") return;
      if (request.url === "/missing") return response.writeHead(404).end('{"message":"not found"}');
      if (request.url === "/busy") return response.writeHead(429, { "Retry-After": "7" }).end();
      const user = request.socket.getPeerCertificate().subject?.CN;
      response.end(JSON.stringify({ user, headers: request.headers, body: await text(request) }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    access = { server: `https://127.0.0.1:${server.address().port}`, caCertificate: ca.cert };
    const { cert, key } = await signed("admin", "client_auth");
    admin = { ...access, clientCertificate: cert, clientKey: key };
  });
  after(() => server.close().closeAllConnections());

  const seen = async (who, method, body) => JSON.parse((await httpsTransport(who).request(method, "/", body)).body);

  it("signs in with a certificate or a token, and keeps no connection", async () => {
    const { user, headers } = await seen(admin, "GET");
    assert.deepEqual([user, headers.authorization, headers.connection], ["admin", undefined, "close"]);
    assert.equal((await seen({ ...access, token: "t0ken" }, "GET")).headers.authorization, "Bearer t0ken");
  });

  it("sends a merge patch as one, and a DELETE's options with their length", async () => {
    assert.equal((await seen(admin, "PATCH", {})).headers["content-type"], "application/merge-patch+json");
    const { headers, body } = await seen(admin, "DELETE", { a: "é" });
    assert.deepEqual([headers["content-length"], body], ["10", '{"a":"é"}']);
  });

  it("passes a refusal on as a reply", async () => {
    assert.equal((await httpsTransport(admin).request("GET", "/missing")).status, 404);
  });

  it("passes Retry-After on", async () => {
    await assert.rejects(new Api(httpsTransport(admin), {}).text("GET", "/busy"), {
      status: 429,
      retryAfterSeconds: 7,
    });
  });

  it("cannot reach a server that is silent", async () => {
    const message = `Cannot reach ${access.server}: it did not answer in time.`;
    await assert.rejects(httpsTransport(admin, 0.05).request("GET", "/silent"), { message, status: undefined });
  });

  it("fails at once, with the cause, at a server that another authority signed", async () => {
    const stranger = { ...admin, caCertificate: (await newAuthority()).cert };
    const clock = new FakeClock();
    const api = new Api(httpsTransport(stranger), { clock, log: () => undefined });
    const cause = /^Error: https:\S+ does not have this cluster's certificate: \w+/;
    await assert.rejects(
      persist(api, "the API", () => api.text("GET", "/")),
      cause,
    );
    assert.equal(clock.elapsedSeconds(), 0);
    await assert.rejects(openStream(stranger, "/"), cause);
  });

  it("streams a body, but not a refusal", async () => {
    assert.equal(JSON.parse(await text(await openStream(admin, "/"))).user, "admin");
    await assert.rejects(openStream(admin, "/missing"), { status: 404, message: /GET \/missing with 404: not found/ });
  });
});
