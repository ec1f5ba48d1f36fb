import { MemoryApi } from "../../rig/cluster/memory-api";
import { ObjectStore } from "../../rig/cluster/objects";
import { FakeClock } from "../../rig/fake-clock";
import { Api } from "../../src/kube/api";

/** An API with objects but no controllers, on a fake clock. */
export function emptyCluster() {
  const [clock, server, store] = [new FakeClock(), new MemoryApi(), new ObjectStore(() => undefined)];
  for (const name of ["default", "kube-system"]) store.put({ resource: "namespaces", name }, {});
  server.serve(store);
  const logged = [];
  const api = new Api(server, { clock, log: (line) => logged.push(line) });
  const namesOf = (resource) => store.list({ resource }).map(({ metadata }) => metadata.name);
  const after = (seconds, act) => clock.sleep(seconds * 1000).then(act);
  return { clock, server, store, api, logged, namesOf, after };
}
