// Finds the descriptions in a page's code blocks, and has the product check them. A part is first merged over a sample.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { rootCertificates } from "node:tls";
import vm from "node:vm";
import ts from "typescript";
import { parseAllDocuments, stringify } from "yaml";
import { checkNodePool } from "../../src/bootstrap/check-cluster";
import { checkCluster, readCluster } from "../../src/platforms";
import { azure } from "../../src/platforms/azure";
import { vsphere } from "../../src/platforms/vsphere";
import { azureCluster, azureNodePool, patched, sshKey, vsphereCluster, vsphereNodePool } from "../helpers/clusters";

const components = {
  AzureCluster: { sample: azureCluster, check: checkCluster },
  VSphereCluster: { sample: vsphereCluster, check: checkCluster },
  AzureNodePool: { sample: azureNodePool, check: (args) => checkNodePool(args, azure) },
  VSphereNodePool: { sample: vsphereNodePool, check: (args) => checkNodePool(args, vsphere) },
};

const s3 = { bucket: "snapshots", accessKeyId: "id", secretAccessKey: "key" };

/** Its addresses are in the default range, which the pages use too. It has a store if the part restores from one. */
function sampleOf(component, part) {
  const needsStore = part.restore && !part.azure?.snapshotContainer;
  const sample = components[component].sample({ network: null, ...(needsStore && { etcdSnapshots: { s3 } }) });
  return JSON.parse(JSON.stringify(sample).replaceAll("192.0.2.", "10.240.0."));
}

/** What a reader would paste where a page has `DIGEST`, or a key or certificate cut short with three dots. */
const filledIn = (code) =>
  code
    .replaceAll(/\bDIGEST\b/g, "ab".repeat(32))
    .replaceAll("ssh-ed25519 AAAA...", sshKey)
    .replaceAll(/^( *)-----BEGIN CERTIFICATE-----\n.*\.\.\.\n *-----END CERTIFICATE-----/gm, (_, indent) =>
      rootCertificates[0].replaceAll(/^/gm, indent),
    );

const completed = (component, part) =>
  part.name && part.kubernetesVersion ? part : patched(sampleOf(component, part), part);

/** Whatever a program computes, or a block leaves undefined. */
const anything = new Proxy(function () {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => "anything" : key === "prototype" ? {} : anything),
  apply: () => anything,
  construct: () => anything,
});

const isComputed = (value) => value === anything || /^\$\{.*\}$/.test(typeof value === "string" ? value : "");

/** Puts the sample's value in the place of each computed one, or a promise where it has none. */
function withSample(value, sample) {
  if (isComputed(value)) return sample ?? Promise.resolve();
  if (Array.isArray(value)) return Array.from(value, (item, at) => withSample(item, sample?.[at]));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, withSample(field, sample?.[key])]));
}

const checkArguments = (component, args) => () =>
  components[component].check(completed(component, withSample(args, sampleOf(component, args))));

const checkFile = (component, part) => () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-docs-"));
  try {
    fs.writeFileSync(path.join(folder, "cluster.yaml"), stringify(completed(component, part)));
    readCluster(path.join(folder, "cluster.yaml"));
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
};

/** Runs each `new AzureCluster(…)` and its like by itself. */
function inTypeScript(code) {
  const checks = [];
  const scope = new Proxy(
    {},
    { has: () => true, get: (_, key) => (key === Symbol.unscopables ? undefined : anything) },
  );
  const visit = (node) => {
    const component = ts.isNewExpression(node) && node.expression.getText();
    const args = component in components && node.arguments[1];
    if (args && ts.isObjectLiteralExpression(args)) {
      const script = `with (scope) ${ts.transpile(`(${args.getText()})`, { target: ts.ScriptTarget.ES2022 })}`;
      checks.push(checkArguments(component, vm.runInNewContext(script, { scope })));
    }
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("block.ts", code, ts.ScriptTarget.ES2022, true));
  return checks;
}

function inYaml(file, { code, tags }) {
  return parseAllDocuments(code).flatMap((document) => {
    if (document.errors.length > 0)
      return [
        () => {
          throw document.errors[0];
        },
      ];
    const value = document.toJS();
    if (!value || tags.includes("other") || value.apiVersion || value.jobs) return [];
    if (value.resources) {
      return Object.values(value.resources).flatMap(({ type, properties }) => {
        const component = type.replace(/^hybrid-k8s:(index:)?/, "");
        return component in components ? [checkArguments(component, properties)] : [];
      });
    }
    const isVSphere = value.vsphere || tags.includes("vsphere") || path.basename(file).startsWith("vsphere");
    return [checkFile(isVSphere ? "VSphereCluster" : "AzureCluster", value)];
  });
}

/** A function for each description in the block, which throws the product's refusal. */
export function checksOf(file: string, block): (() => void)[] {
  if (block.language === "yaml") return inYaml(file, { ...block, code: filledIn(block.code) });
  return block.language === "ts" ? inTypeScript(filledIn(block.code)) : [];
}
