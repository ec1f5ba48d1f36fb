import assert from "node:assert/strict";
import { persist, remindDuring, waitFor } from "../../src/kube/wait";
import { emptyCluster } from "./support";

describe("a wait", () => {
  it("gives up at its limit with the last obstacle and the advice, and reports each new obstacle, or once a minute, until then", async () => {
    const { api, clock, logged } = emptyCluster();
    const wait = { what: "the bus", seconds: 150, advice: "Walk." };
    await assert.rejects(
      waitFor(api, wait, async () => (clock.elapsedSeconds() < 100 ? "It is late." : "It is lost.")),
      { message: "Gave up after 150 s of waiting for the bus. It is lost. Walk." },
    );
    assert.ok(clock.elapsedSeconds() >= 150 && clock.elapsedSeconds() < 154);
    const expected = [
      /^Waiting for the bus \(1\d s so far, limit 2 min 30 s\)\. It is late\.$/,
      /^Waiting for the bus \(1 min 1\d s so far, .*\)\. It is late\.$/,
      /^Waiting for the bus \(1 min 4\d s so far, .*\)\. It is lost\.$/,
    ];
    assert.equal(logged.length, expected.length, logged.join("\n"));
    expected.forEach((pattern, at) => assert.match(logged[at], pattern));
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

describe("the status lines of waits", () => {
  it("come at most 20 a minute however many there are, and take turns", async () => {
    const { api, clock, logged } = emptyCluster();
    const wait = (_, index) =>
      waitFor(api.about(`node-${index}`), { what: "the bus", seconds: 300 }, async () =>
        clock.elapsedSeconds() < 170 ? "It is late." : undefined,
      );
    await Promise.all(Array.from({ length: 200 }, wait));
    assert.equal(logged.length, 60);
    assert.ok(new Set(logged.map((line) => line.split(":")[0])).size > 30);
  });

  it("keep the cluster's text on one short line, with nothing that a terminal or Pulumi would obey", async () => {
    const { api, logged } = emptyCluster();
    const obstacle = `a\r\nb \u001b[2J \u202e <{%bad%}> ${"x".repeat(5000)}`;
    await assert.rejects(waitFor(api, { what: "the bus", seconds: 20 }, async () => obstacle));
    assert.match(logged[0], /^[ -~]{1,500}$/);
    assert.ok(logged[0].includes("a b \\u{1b}[2J") && !logged[0].includes("<{%"), logged[0]);
  });

  it("go on for as long as work that cannot be polled does", async () => {
    const { api, after, logged } = emptyCluster();
    assert.equal(
      await remindDuring(
        api,
        "Reading",
        "no limit",
        after(95, () => "read"),
      ),
      "read",
    );
    assert.deepEqual(logged, ["Reading (10 s so far, no limit).", "Reading (1 min 10 s so far, no limit)."]);
    await assert.rejects(remindDuring(api, "Reading", "no limit", Promise.reject(new Error("Lost."))), /Lost/);
  });
});

describe("a retry", () => {
  /** Asks a server that answers like this. Gives the second of each request, and the error at the end. */
  async function ask(answer, wait = {}, random?) {
    const { api, clock, server } = emptyCluster();
    if (random !== undefined) clock.random = () => random;
    const times = [];
    server.intercept = () => (times.push(clock.elapsedSeconds()), answer(clock.elapsedSeconds()));
    const look = () => api.text("GET", "/readyz").then(() => undefined);
    const error = await waitFor(api, { what: "the API", seconds: 120, ...wait }, look).catch((error) => error);
    return { times, error };
  }
  const once = (refusal) => (second) => (second === 0 ? refusal : undefined);

  for (const status of [408, 409, 410, 429, 500, 502, 503, 504]) {
    it(`follows a ${status}`, async () => {
      const { times, error } = await ask(once(status));
      assert.deepEqual([times.length, error], [2, undefined]);
    });
  }

  for (const status of [400, 401, 403, 404, 405, 413, 415, 422, 501]) {
    it(`does not follow a ${status}, whose cause is given at once`, async () => {
      const { times, error } = await ask(once({ status, message: "The cause." }));
      assert.deepEqual(times, [0]);
      assert.match(error.message, new RegExp(`with ${status}: The cause\\.$`));
    });
  }

  it("follows a connection that is refused", async () => {
    const { api, server, store, after } = emptyCluster();
    server.serve(store).close();
    after(30, () => server.serve(store));
    assert.equal(await persist(api, "the API", () => api.text("GET", "/readyz")), "ok");
  });

  it("comes ever more slowly while the server answers with errors", async () => {
    const { times, error } = await ask(() => 503, {}, 0.5);
    assert.deepEqual(times.slice(0, 9), [0, 0.25, 0.75, 1.75, 3.75, 7.75, 15.75, 30.75, 45.75]);
    assert.match(error.message, /^Gave up after 120 s .* with 503/);
  });

  it("is spread by chance, from half of its pause to one and a half", async () => {
    const secondTry = async (random) => (await ask(once(503), {}, random)).times[1];
    assert.deepEqual([await secondTry(0), await secondTry(1)], [0.125, 0.375]);
  });

  it("waits for as long as Retry-After says", async () => {
    const { times } = await ask(once({ status: 429, retryAfter: "40" }));
    assert.ok(times[1] >= 40 && times[1] < 41, String(times));
  });

  it("is not made when Retry-After is beyond the limit", async () => {
    const { times, error } = await ask(once({ status: 429, retryAfter: "600" }));
    assert.deepEqual(times, [0]);
    assert.match(error.message, /^Gave up after 0 s .* with 429/);
  });

  it("comes after the usual pause when Retry-After is no number", async () => {
    const { times } = await ask(once({ status: 503, retryAfter: "soon" }), {}, 0.5);
    assert.deepEqual(times, [0, 0.25]);
  });

  it("follows a 403 for as long as the server may be starting, and no longer", async () => {
    const wait = { startingSeconds: 30 };
    assert.equal((await ask((second) => (second < 25 ? 403 : undefined), wait)).error, undefined);
    const { times, error } = await ask(() => 403, wait);
    assert.equal(error.status, 403);
    assert.ok(times.at(-2) < 30 && times.at(-1) >= 30, String(times));
  });

  it("gives a server that starts again the same time again", async () => {
    const answer = (second) => (second < 10 ? 403 : second < 60 ? 503 : second < 85 ? 403 : undefined);
    assert.equal((await ask(answer, { startingSeconds: 30 })).error, undefined);
  });
});
