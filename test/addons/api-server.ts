import { RealApiServer } from "../../rig/api-server";
import { requireTool } from "../helpers/tools";

/** Without the patch of Calico's object, whose definition comes with a chart. A secret arrives wrapped. */
export const ownObjects = (resources) =>
  resources
    .filter(({ type, inputs }) => inputs.kind && !type.endsWith("Patch"))
    .map(({ inputs }) => (inputs.stringData ? { ...inputs, stringData: inputs.stringData.value } : inputs));

export function useApiServer(version, flags = {}, launcher = []) {
  let server;
  before(async function () {
    server = new RealApiServer({
      etcd: await requireTool(this, "etcd"),
      "kube-apiserver": await requireTool(this, `kube-apiserver@${version}`),
      kubectl: await requireTool(this, "kubectl"),
    });
    await server.start(flags, launcher);
  });
  after(() => server?.close());

  const strictly = ["--server-side", "--force-conflicts", "--validate=strict", "--dry-run=server"];
  return {
    client: (...args) => server.client(...args),
    kubectl: (...args) => server.kubectl(...args),
    /** Rejects on an unknown field, a bad value or a warning. Gives the kinds of what was accepted. */
    async accept(items, ...options) {
      const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
      const args = ["apply", ...strictly, "--warnings-as-errors", "--output=name", "--filename=-", ...options];
      return (await server.kubectl(args, list))
        .trim()
        .split("\n")
        .map((name) => name.split(/[./]/)[0]);
    },
  };
}
