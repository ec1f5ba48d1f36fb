import assert from "node:assert/strict";
import { unwrapped } from "../../rig/cluster/boot-data";
import { createProviders } from "../../src/cluster/provider";
import { vsphereCluster } from "../helpers/clusters";
import { nodeOf, pace, TestCluster } from "./support";

const uuid = "4225E7AE-33A1-BC37-CF59-B65856AD2B99";

describe("the Members of a pool in a domain", () => {
  let cluster, store, member;

  beforeEach(() => {
    cluster = new TestCluster();
    store = cluster.objects;
    cluster.api.serve(store);
    ({ member } = createProviders(cluster.context));
  });

  async function until(what, holds) {
    while (!holds()) {
      assert.ok(cluster.clock.elapsedSeconds() < 60, `Waited in vain for ${what}.`);
      await cluster.after(1);
    }
  }

  const secretOf = (node) => store.find({ resource: "secrets", namespace: "hybrid-k8s", name: `setup-${node}` });
  const offered = (node, key) => Buffer.from(secretOf(node)?.data[`domain-${key}`] ?? "", "base64").toString();
  const join = (name) => store.put({ resource: "nodes", name }, { spec: {}, status: {} });

  function says(node, reason, message) {
    const event = { reason, message, involvedObject: { name: node } };
    store.put({ resource: "events", namespace: "hybrid-k8s", name: `event-${store.writes.length}` }, event);
  }

  async function asks(node) {
    await until(`an offer to ${node}`, () => offered(node, "id") !== "");
    says(node, "DomainJoin", `ready ${offered(node, "id")}`);
  }

  /** The nodes whose Secret has ever held this. */
  const given = (text) => [
    ...new Set(
      store.writes
        .filter(({ object }) => unwrapped(JSON.stringify(object)).some((inner) => inner.includes(text)))
        .map(({ name }) => name),
    ),
  ];

  function create(name, password, { joinSeconds = 60, steps = {} } = {}) {
    const domainAccount = { username: "joiner", password };
    const pools = { win: { domain: { name: "corp.example", ...domainAccount }, steps } };
    const node = nodeOf(name.replace("demo-", ""), { ...vsphereCluster({ pools }), azure: null });
    const token = `abcde${node.index}.0123456789abcdef`;
    const ids = { machineId: uuid, resourceId: name };
    const limits = { pace: { ...pace, joinSeconds }, poolLimit: 1 };
    return member.create({
      node: JSON.stringify(node),
      access: cluster.access,
      token,
      domainAccount,
      ...limits,
      ...ids,
    });
  }

  it("give the account to one node, to the next once the domain has accepted it, and keep it nowhere", async () => {
    const password = "the-right-passw0rd";
    const members = [create("demo-win-0", password), create("demo-win-1", password)];
    await until("both offers", () => offered("demo-win-0", "id") !== "" && offered("demo-win-1", "id") !== "");
    assert.deepEqual(given(password), []);
    await asks("demo-win-1");
    await until("the account", () => offered("demo-win-1", "password") === password);
    assert.equal(offered("demo-win-1", "username"), "joiner@corp.example");
    assert.equal(offered("demo-win-1", "provider"), `vsphere://${uuid.toLowerCase()}`);
    await asks("demo-win-0");
    await cluster.after(10);
    assert.equal(offered("demo-win-0", "password"), "");
    says("demo-win-1", "DomainJoin", `accepted ${offered("demo-win-1", "id")}`);
    await until("the account", () => offered("demo-win-0", "password") === password);
    for (const name of ["demo-win-0", "demo-win-1"]) join(name);
    const states = await Promise.all(members);
    assert.deepEqual([secretOf("demo-win-0"), secretOf("demo-win-1")], [undefined, undefined]);
    assert.ok(!unwrapped(JSON.stringify(states)).join().includes(password));
  });

  it("let one node try a wrong password, and all fail at its first report", async () => {
    const password = "a-mistyped-passw0rd";
    const refusal = /cannot join its domain\. demo-win-0 reports: FAILED DomainLoginFailed \(82\): Refused\./;
    const members = ["demo-win-0", "demo-win-1"].map((name) => assert.rejects(create(name, password), refusal));
    await until("the offer", () => offered("demo-win-0", "id") !== "");
    says("demo-win-0", "SetupFailed", "FAILED DomainLoginFailed (82): Of the last run's password.");
    await asks("demo-win-0");
    await until("the account", () => offered("demo-win-0", "password") === password);
    await asks("demo-win-1");
    await cluster.after(10);
    says("demo-win-0", "SetupFailed", "FAILED DomainLoginFailed (82): Refused.");
    await Promise.all(members);
    assert.deepEqual(given(password), ["setup-demo-win-0"]);
    assert.deepEqual(store.list({ resource: "secrets" }), []);
  });

  // A Member reads a node's Events twice in each round, so these fall both within a round and between two.
  for (const reads of [1, 2, 3]) {
    it(`do not blame the password for an earlier failure that arrives after read ${reads}`, async () => {
      const password = `a-corrected-passw0rd-${reads}`;
      const list = store.list.bind(store);
      let count = 0;
      store.list = (address) => {
        const found = list(address);
        if (address.resource === "events" && offered("demo-win-0", "id") !== "" && ++count === reads) {
          says("demo-win-0", "SetupFailed", "FAILED DomainLoginFailed (82): Of the last run's password.");
          says("demo-win-0", "DomainJoin", `ready ${offered("demo-win-0", "id")}`);
        }
        if (address.resource === "events" && count === 12) join("demo-win-0");
        return found;
      };
      await create("demo-win-0", password);
      assert.deepEqual(given(password), ["setup-demo-win-0"]);
    });
  }

  it("wait for the steps before the join on top of joinSeconds", async () => {
    const steps = { beforeJoin: [{ name: "agent", script: "exit 0", timeoutSeconds: 1 }] };
    await assert.rejects(create("demo-win-0", "unused", { joinSeconds: 0.5, steps }), /Gave up after 1\.5 s/);
  });
});
