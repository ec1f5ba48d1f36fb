import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { testedReleases } from "../../rig/releases";
import * as pinned from "../../src/plan/addon-versions";
import { requireTool } from "../helpers/tools";
import { listed, namesOf } from "./artifacts-support";

describe("hybrid-k8s artifacts", () => {
  for (const kubernetesVersion of testedReleases) {
    it(`lists the images that the real kubeadm ${kubernetesVersion} does`, async function () {
      const kubeadm = await requireTool(this, `kubeadm@${kubernetesVersion}`);
      const printed = execFileSync(kubeadm, ["config", "images", "list", "--kubernetes-version", kubernetesVersion]);
      const artifacts = listed({ kubernetesVersion });
      const coreDns = pinned.coreDnsImage(pinned.pinnedFor(pinned.coreDnsVersions, kubernetesVersion));
      assert.deepEqual([...namesOf(artifacts), coreDns].sort(), String(printed).trim().split("\n").sort());
      assert.deepEqual(artifacts.notes, []);
    });
  }
});
