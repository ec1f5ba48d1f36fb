import assert from "node:assert/strict";
import { testedReleases } from "../../rig/releases";
import { renderNode } from "../helpers/node-files";
import { toYaml } from "../../src/bootstrap/encoding";
import { forNode, supportedMinors } from "../../src/kubelet";
import { tables } from "../../src/kubelet/tables";
import { minorOf } from "../../src/support/versions";
import { nodePaths } from "../../src/support/node-paths";
import { patched, planOf } from "../helpers/clusters";
import { gatesIn, lockedIn, tabledGates } from "../helpers/gates";
import { runOnNode, useNodeRoots } from "../helpers/node-root";
import { requireTool } from "../helpers/tools";
import { borderline } from "./borderline";
import { accepted, resolve } from "./resolve";

const { kubeletConfig } = nodePaths.linux;

/** A configuration that names this field and gives it no value. Only a duration must have one. */
function naming(field, version) {
  const keys = field.split(".");
  const isList = (index) => tables.field.get(keys.slice(0, index).join("."), version) === "list";
  const leaf = tables.field.get(field, version)?.startsWith("duration") ? "1s" : null;
  return keys.reduceRight((value, key, index) => (isList(index) ? [value] : { [key]: value }), leaf);
}

const merged = (a, b) => {
  if (a == null || b == null || typeof a === "string") return a ?? b ?? null;
  if (Array.isArray(a)) return [merged(a[0], b[0])];
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, merged(a[key], b[key])]));
};

for (const kubernetesVersion of testedReleases) {
  describe(`the real kubelet ${kubernetesVersion}`, function () {
    this.timeout(240_000);
    const newRoot = useNodeRoots();
    const gates = tabledGates(kubernetesVersion);
    let kubelet, help;

    function run(content, flags) {
      const { stdout, stderr } = runOnNode(newRoot([{ path: kubeletConfig, content }]), [kubelet, ...flags]);
      return stdout + stderr;
    }

    /** The kubelet loads its credentials after it has checked its settings. The node has none, which ends a good run. */
    function objectionIn(output) {
      const isGood =
        /(ca\.crt|bootstrap-kubelet\.conf): no such file/.test(output) && !output.includes("lenient decoding");
      return isGood ? undefined : output.slice(0, 1500);
    }

    const objectionTo = ({ config, flags }) => objectionIn(run(toYaml(config), flags));

    before(async function () {
      kubelet = await requireTool(this, `kubelet@${kubernetesVersion}`);
      help = run("", ["--help"]);
    });

    const flagsInHelp = () => [
      ...help.matchAll(/^ +(?:-\w, )?--([a-z][\w-]*) [^]*?(?=^ +(?:-\w, )?--[a-z]|$(?![^]))/gm),
    ];

    it("has exactly the flags in the table", () => {
      const inTable = tables.flag.names(kubernetesVersion).filter((name) => !name.startsWith("windows-"));
      assert.deepEqual(
        flagsInHelp()
          .map(([, name]) => name)
          .sort(),
        [...inTable, "help"].sort(),
      );
    });

    it("sends no flag to the configuration file that the table has no field for", () => {
      const moved = flagsInHelp().filter(([text]) => text.includes("should be set via the config file"));
      assert.ok(moved.length > 80);
      assert.deepEqual(
        moved.map(([, name]) => name).filter((name) => !tables.flag.get(name, kubernetesVersion).field),
        [],
      );
    });

    it("takes no flag from cAdvisor that Windows would be given", () => {
      const names = flagsInHelp()
        .filter(([text]) => text.includes("cadvisor flag"))
        .map(([, name]) => name);
      // 1.37 dropped them.
      assert.ok(minorOf(kubernetesVersion) < "1.37" ? names.length > 10 : names.length === 0);
      const sample = (name) => (tables.flag.get(name, kubernetesVersion).type === "duration" ? "1s" : "1");
      const cluster = { flags: Object.fromEntries(names.map((name) => [name, sample(name)])) };
      assert.deepEqual(
        accepted({ kubernetesVersion, os: "windows", cluster }).flags,
        accepted({ os: "windows" }).flags,
      );
    });

    it("lists the table's alpha and beta gates, with the same defaults", () => {
      assert.deepEqual(gates.listed, gatesIn(help));
    });

    it("has locked the same gates as the table", () => {
      assert.deepEqual(gates.locked, lockedIn(run("", [gates.flagThatFlipsAll])));
    });

    it("knows the table's fields, and none that the table gives only to other minors", () => {
      const fields = supportedMinors.flatMap((minor) => tables.field.names(minor).map((name) => [name, minor]));
      const config = fields.map(([name, minor]) => naming(name, minor)).reduce(merged);
      const { apiVersion, kind } = accepted({ kubernetesVersion }).config;
      const output = run(JSON.stringify({ ...config, apiVersion, kind, featureGates: {}, nonsense: null }), [
        `--config=${kubeletConfig}`,
      ]);
      const unknown = [...output.matchAll(/unknown field \\?"([^"\\]+)/g)].map(([, name]) =>
        name.replaceAll("[0]", ".*"),
      );
      const has = (name) => name === "" || tables.field.get(name, kubernetesVersion) !== undefined;
      const absent = fields.map(([name]) => name).filter((name) => !has(name) && has(name.replace(/\.?[^.]+$/, "")));
      assert.deepEqual(new Set(unknown), new Set([...absent, "nonsense"]), output.slice(0, 1500));
    });

    it("knows every gate in the table", () => {
      const names = tables["feature gate"].names(kubernetesVersion);
      const featureGates = Object.fromEntries(
        names.map((name) => [name, tables["feature gate"].get(name, kubernetesVersion).default]),
      );
      assert.equal(objectionTo(accepted({ kubernetesVersion, pool: { config: { featureGates } } })), undefined);
    });

    it("accepts each node's configuration file, and a Linux node's flags", () => {
      const { nodes } = planOf({
        kubernetesVersion,
        controlPlane: { count: 1 },
        pools: { lin: { count: 1 }, win: { count: 1 } },
      });
      for (const node of nodes) {
        const { content } = renderNode(node).find((file) => file.path.endsWith("kubelet-config.yaml"));
        // Only kubelet.exe can judge the flags of a Windows node.
        const flags = node.os === "linux" ? node.kubelet.flags : [`--config=${kubeletConfig}`];
        assert.equal(objectionIn(run(content, flags)), undefined, node.name);
      }
    });

    it("accepts labels, taints and settings of each type", () => {
      const pool = accepted({
        kubernetesVersion,
        labels: {
          tier: "web",
          "node-role.kubernetes.io/worker": "",
          "node.kubernetes.io/pool": "p",
          "a.k8s.io/b": "c",
        },
        taints: [{ key: "os", value: "linux", effect: "NoSchedule" }],
        cluster: {
          config: { kubeReserved: { cpu: 1, pid: 100 }, reservedSystemCPUs: 0, imageMinimumGCAge: 0 },
          flags: {
            v: 2,
            vmodule: "a=1",
            "reserved-memory": "0:memory=1Gi",
            "housekeeping-interval": "5s",
            "log-flush-frequency": "1s",
          },
        },
      });
      assert.equal(objectionTo(forNode(pool, { name: "a0", address: "10.240.0.4" })), undefined);
    });

    it("heeds split log streams only as a flag, so the package leaves that flag in place", () => {
      const base = accepted({ kubernetesVersion });
      const flag = "--log-text-split-stream=true";
      // Without the gate, a kubelet that sees the option objects to it.
      const inFile = patched(base.config, { logging: { options: { text: { splitStream: true } } } });
      assert.equal(objectionTo({ ...base, config: inFile }), undefined);
      assert.match(objectionTo({ ...base, flags: [...base.flags, flag] }), /LoggingAlphaOptions/);

      const flags = { "log-text-split-stream": true };
      assert.match(resolve({ kubernetesVersion, pool: { flags } }).errors[0], /LoggingAlphaOptions/);
      const gated = accepted({
        kubernetesVersion,
        pool: { flags, config: { featureGates: { LoggingAlphaOptions: true } } },
      });
      assert.ok(gated.flags.includes(flag));
      assert.equal(objectionTo(gated), undefined);
    });

    it("accepts and refuses the same borderline configurations as the package", () => {
      const base = accepted({ kubernetesVersion });
      const disagreements = borderline.flatMap((config) => {
        const ours = resolve({ kubernetesVersion, pool: { config } });
        const objection = objectionTo(
          ours.errors.length > 0 ? { ...base, config: patched(base.config, config) } : ours,
        );
        return ours.errors.length > 0 === (objection !== undefined) ? [] : [{ config, ours: ours.errors, objection }];
      });
      assert.deepEqual(disagreements, []);
    });
  });
}
