// What can be checked of the tutorial's Windows pod with no Windows node.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseAllDocuments } from "yaml";
import { until } from "../../rig/until";
import { addons } from "../addons/admission-support";
import { ownObjects, useApiServer } from "../addons/api-server";
import { taints, tolerates } from "../addons/support";
import { requireTool } from "../helpers/tools";
import { tutorialSteps } from "./tutorial";

const [manifest] = tutorialSteps().flatMap(({ code }) => /> hello\.yaml <<'(\w+)'\n([^]*)\n\1$/m.exec(code)?.[2] ?? []);
const objects = parseAllDocuments(manifest).map((document) => document.toJS());
const deployment = objects.find(({ kind }) => kind === "Deployment");
const pod = deployment.spec.template;

describe("the tutorial's workload", () => {
  describe("on the real API server, with the package's add-ons", () => {
    const api = useApiServer("1.34.3");
    before(async () => {
      const items = ownObjects(await addons()).filter(({ kind }) => /^RuntimeClass|Policy/.test(kind));
      await api.kubectl(["apply", "--filename=-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
      await api.kubectl(["create", "serviceaccount", "default"]);
    });

    it("is accepted with no warning", async () => {
      assert.deepEqual(await api.accept(objects), ["persistentvolumeclaim", "deployment", "service"]);
    });

    it("has a progress deadline that does not cut short a wait for its rollout", async () => {
      const create = [
        "create",
        "--dry-run=server",
        "--output=jsonpath={.spec.progressDeadlineSeconds}",
        "--filename=-",
      ];
      const deadline = Number(await api.kubectl(create, JSON.stringify(deployment)));
      const minutes = tutorialSteps().flatMap(({ code }) => /rollout status .*--timeout=(\d+)m/.exec(code)?.[1] ?? []);
      assert.equal(deadline, Math.max(...minutes) * 60);
    });

    it("is waited for without an error when its volume has gone already", async () => {
      const [words] = tutorialSteps().flatMap(
        ({ code }) => /^kubectl (wait persistentvolumes .*)/m.exec(code)?.[1] ?? [],
      );
      await assert.doesNotReject(api.kubectl(words.split(" ")));
    });

    it("has a pod that selects Windows nodes and tolerates their taint", async () => {
      const object = JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec: pod.spec });
      const create = () => api.kubectl(["create", "--dry-run=server", "--output=json", "--filename=-"], object);
      const { spec } = JSON.parse(await until("the RuntimeClass", create));
      assert.equal(spec.nodeSelector["kubernetes.io/os"], "windows");
      assert.ok(tolerates(spec.tolerations, taints.windows));
    });
  });

  it("answers on the Service's target port, and keeps its count when it is started again", async function () {
    const pwsh = await requireTool(this, "pwsh");
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-visits-"));
    const { command, env } = pod.spec.containers[0];
    const [{ targetPort }] = objects.find(({ kind }) => kind === "Service").spec.ports;
    // Windows' command line would eat a double quote, and the kubelet would expand `$(`.
    assert.doesNotMatch(command.join(" "), /"|\$\(|\$\$/);

    async function startAndVisit() {
      const server = spawn(pwsh, command.slice(1), { env: { HOME: folder, [env[0].name]: path.join(folder, "file") } });
      try {
        return await until("the server", async () => (await fetch(`http://127.0.0.1:${targetPort}/`)).text());
      } finally {
        if (server.kill("SIGKILL")) await once(server, "exit");
      }
    }
    try {
      assert.equal(await startAndVisit(), "Hello from Windows. Visits: 1\n");
      assert.equal(await startAndVisit(), "Hello from Windows. Visits: 2\n");
    } finally {
      fs.rmSync(folder, { recursive: true });
    }
  });
});
