import assert from "node:assert/strict";
import { leaseHolders, releaseLeases, takeLeases } from "../../src/kube/leases";
import { emptyCluster } from "./support";

describe("the Leases of nodes that are out of service", () => {
  let api, store, server, clock, namesOf, after;
  beforeEach(() => ({ api, store, server, clock, namesOf, after } = emptyCluster()));

  /** A node's pool is its name without the index. */
  const take = (name, pool = 1, cluster = 1) =>
    takeLeases(api, { name, pool: name.split("-")[0] }, { pool, cluster }, 100);
  const holders = async () => [...(await leaseHolders(api))].sort();

  it("are one of the pool and one of the cluster, with names that Kubernetes accepts", async () => {
    await take("Win-0");
    assert.deepEqual([namesOf("leases"), await holders()], [["pool-win-0", "cluster-0"], ["Win-0"]]);
  });

  it("hold a node back at its pool's limit, and name those in its way", async () => {
    await take("a-0", 2, 9);
    await take("a-1", 2, 9);
    await assert.rejects(take("a-2", 2, 9), /after 100 s of waiting for the turn of a-2\. Out of service: a-0, a-1\./);
    await take("b-0", 2, 9);
  });

  it("hold a node of any pool back at the cluster's limit", async () => {
    await take("a-0", 9, 2);
    await take("b-0", 9, 2);
    await assert.rejects(take("c-0", 9, 2), /Out of service: a-0, b-0\./);
  });

  it("keep to the limit, and reach it, when nodes race for them", async () => {
    const results = await Promise.allSettled(["a-0", "a-1", "a-2", "a-3"].map((name) => take(name, 2, 9)));
    const winners = results.flatMap(({ status }, index) => (status === "fulfilled" ? [`a-${index}`] : []));
    assert.equal(winners.length, 2);
    assert.deepEqual(await holders(), winners);
  });

  it("count a Lease beyond a limit that has been lowered", async () => {
    await take("a-0", 2, 2);
    await take("a-1", 2, 2);
    await releaseLeases(api, "a-0");
    await assert.rejects(take("a-2"), /Out of service: a-1\./);
  });

  it("outlast a killed run, and are taken up by the same node without a wait", async () => {
    await take("a-0");
    await clock.sleep(86_400_000);
    const [writes, now] = [store.writes.length, clock.now()];
    await take("a-0");
    assert.deepEqual([store.writes.length, clock.now()], [writes, now]);
  });

  it("are waited for beyond the time limit while the queue moves", async () => {
    const inTurn = (name) => take(name).then(() => after(80, () => releaseLeases(api, name)));
    await Promise.all(["a-0", "a-1", "a-2", "a-3"].map(inTurn));
    assert.ok(clock.elapsedSeconds() >= 4 * 80);
    assert.deepEqual(await holders(), []);
  });

  it("are released for one node only, and never once another has taken their place", async () => {
    await take("a-0", 2, 2);
    const uids = store.list({ resource: "leases" }).map(({ metadata }) => metadata.uid);
    await take("a-1", 2, 2);
    await releaseLeases(api, "a-0");
    assert.deepEqual(await holders(), ["a-1"]);
    const deletes = server.calls.filter(({ method }) => method === "DELETE");
    assert.deepEqual(
      deletes.map(({ body }) => body.preconditions.uid),
      uids,
    );
  });
});
