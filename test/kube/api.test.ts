import assert from "node:assert/strict";
import { Api } from "../../src/kube/api";
import { emptyCluster } from "./support";

const MAPS = "/api/v1/namespaces/default/configmaps";
const answering = (request) => new Api({ server: "https://192.0.2.5:6443", request }, {});

describe("the API client", () => {
  it("creates only what is absent, overwrites on `put`, and removes what may be gone", async () => {
    const { api } = emptyCluster();
    const map = (value) => ({ metadata: { name: "a" }, data: { value } });
    assert.deepEqual([await api.create(MAPS, map("1")), await api.create(MAPS, map("2"))], [true, false]);
    assert.equal((await api.find(`${MAPS}/a`)).data.value, "1");
    await api.put(MAPS, map("3"));
    assert.equal((await api.find(`${MAPS}/a`)).data.value, "3");
    await api.remove(`${MAPS}/a`);
    await api.remove(`${MAPS}/a`);
    assert.equal(await api.find(`${MAPS}/a`), undefined);
  });

  it("takes no refusal for an absence or a success", async () => {
    const { api, server } = emptyCluster();
    server.intercept = () => 403;
    for (const call of [() => api.find(`${MAPS}/a`), () => api.remove(`${MAPS}/a`), () => api.create(MAPS, {})])
      await assert.rejects(call, {
        status: 403,
        message: /^https:\S+ answered \w+ \S+ with 403: An injected fault\.$/,
      });
  });

  it("reads every page of a list, with its selector", async () => {
    const pages = {
      "": { items: [1, 2], metadata: { continue: "b+" } },
      "b+": { items: [3], metadata: { continue: "" } },
    };
    const api = answering(async (_method, path) => {
      const query = new URLSearchParams(path.split("?")[1]);
      assert.equal(query.get("labelSelector"), "a=b");
      return { status: 200, body: JSON.stringify(pages[query.get("continue")]) };
    });
    assert.deepEqual(await api.list(MAPS, { labelSelector: "a=b" }), [1, 2, 3]);
  });

  it("quotes only the failed checks of a health report", async () => {
    const api = answering(async () => ({ status: 500, body: "[+]ping ok\n[-]etcd failed\n[+]log ok" }));
    await assert.rejects(api.text("GET", "/readyz"), /with 500: \[-\]etcd failed$/);
  });
});
