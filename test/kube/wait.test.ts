import assert from "node:assert/strict";
import { persist, waitFor } from "../../src/kube/wait";
import { emptyCluster } from "./support";

describe("a wait", () => {
  it("gives up at its limit with the last obstacle and the advice, and reports once a minute until then", async () => {
    const { api, clock, logged } = emptyCluster();
    const wait = { what: "the bus", seconds: 150, advice: "Walk." };
    await assert.rejects(
      waitFor(api, wait, async () => (clock.elapsedSeconds() < 100 ? "It is late." : "It is lost.")),
      { message: "Gave up after 150 s of waiting for the bus. It is lost. Walk." },
    );
    assert.ok(clock.elapsedSeconds() >= 150 && clock.elapsedSeconds() < 154);
    assert.match(logged.join("\n"), /^Waiting for the bus \(6\d s\)\. It is late\.\n.* \(12\d s\)\. It is lost\.$/);
  });

  it("outlasts an API that is unavailable for a while", async () => {
    const { api, clock, server } = emptyCluster();
    server.intercept = () => (clock.elapsedSeconds() < 100 ? 503 : undefined);
    assert.equal(await persist(api, "the API", () => api.text("GET", "/readyz")), "ok");
  });

  it("ends at once on an error that is not the API's", async () => {
    const { api, clock } = emptyCluster();
    await assert.rejects(
      persist(api, "nothing", () => Promise.reject(new TypeError("a bug"))),
      TypeError,
    );
    assert.equal(clock.elapsedSeconds(), 0);
  });
});
