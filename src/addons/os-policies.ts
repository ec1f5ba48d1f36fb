// The scheduler ignores a pod's `spec.os`. The kubelet then rejects the pod, and its controller makes another.
import {
  MutatingAdmissionPolicy,
  MutatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "@pulumi/kubernetes/admissionregistration/v1";
import type * as pulumi from "@pulumi/pulumi";
import { canMutatePods } from "../description/schema";
import type { AddonContext } from "./context";
import { windowsToleration } from "./placement";

const newPods = { apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] };

/**
 * Workloads are checked too. Otherwise they would be accepted, and only an Event would say that their pods were not.
 */
const workloads = {
  apiGroups: ["apps", "batch"],
  apiVersions: ["v1"],
  resources: ["deployments", "statefulsets", "daemonsets", "jobs", "cronjobs"],
  operations: ["CREATE", "UPDATE"],
};

const podSpec = `request.kind.kind == 'Pod' ? dyn(object).spec
  : request.kind.kind == 'CronJob' ? dyn(object).spec.jobTemplate.spec.template.spec
  : dyn(object).spec.template.spec`;

const mismatch = {
  matchConstraints: { resourceRules: [newPods, workloads] },
  // Skip updates that leave the spec alone, so that finalizers can be removed from a workload that predates the policy.
  matchConditions: [{ name: "spec-changes", expression: "oldObject == null || object.spec != oldObject.spec" }],
  variables: [
    { name: "pod", expression: podSpec },
    { name: "os", expression: "variables.pod.?os.name.orValue('')" },
    { name: "selector", expression: "variables.pod.?nodeSelector.orValue({})" },
    { name: "selected", expression: "variables.selector[?'kubernetes.io/os'].orValue(variables.os)" },
  ],
  validations: [
    {
      expression: "variables.os == '' || variables.selected == variables.os",
      messageExpression: `'spec.os.name is ' + variables.os + ', but the node selector asks for ' + variables.selected
        + '. Set kubernetes.io/os: ' + variables.os + ' in nodeSelector, or correct spec.os.name or runtimeClassName.'`,
    },
    {
      expression: "variables.os != 'linux' || !('node.kubernetes.io/windows-build' in variables.selector)",
      message:
        "spec.os.name is linux, but the node selector asks for a build of Windows. Remove node.kubernetes.io/windows-build from nodeSelector, or correct spec.os.name.",
    },
  ],
};

const adding = (when: string, path: string, value: string) => ({
  patchType: "JSONPatch",
  jsonPatch: { expression: `${when} ? [JSONPatch{op: 'add', path: '${path}', value: ${value}}] : []` },
});

const isWindows = "object.spec.os.name == 'windows'";
const { key, value, effect } = windowsToleration;
const tolerates = `object.spec.tolerations.exists(t, t.?key.orValue('') in ['', '${key}'] && t.?effect.orValue('') in ['', '${effect}']
  && (t.?operator.orValue('') == 'Exists' || t.?value.orValue('') == '${value}'))`;

/** Each mutation sees what those before it did. */
const derivation = {
  matchConstraints: { resourceRules: [newPods] },
  matchConditions: [{ name: "to-be-scheduled", expression: "has(object.spec.os) && !has(object.spec.nodeName)" }],
  reinvocationPolicy: "IfNeeded",
  mutations: [
    adding("!has(object.spec.nodeSelector)", "/spec/nodeSelector", "{'kubernetes.io/os': object.spec.os.name}"),
    adding(
      "!('kubernetes.io/os' in object.spec.nodeSelector)",
      "/spec/nodeSelector/kubernetes.io~1os",
      "object.spec.os.name",
    ),
    adding(
      `${isWindows} && !has(object.spec.tolerations)`,
      "/spec/tolerations",
      `[${JSON.stringify(windowsToleration)}]`,
    ),
    adding(`${isWindows} && !${tolerates}`, "/spec/tolerations/-", JSON.stringify(windowsToleration)),
  ],
};

/** Both policies fail open, so that an error in them cannot keep the cluster's own pods from starting. */
export function createOsPolicies(name: string, { spec }: AddonContext, opts: pulumi.CustomResourceOptions) {
  const { refuseMismatch, deriveSelector = canMutatePods(spec.kubernetesVersion) } = spec.addons.osPolicies;
  const policy = <Spec>(purpose: string, rules: Spec) => ({
    metadata: { name: `hybrid-k8s-${purpose}` },
    spec: { ...rules, failurePolicy: "Ignore" },
  });
  const binding = <Spec>(purpose: string, more: Spec) => ({
    metadata: { name: `hybrid-k8s-${purpose}` },
    spec: { policyName: `hybrid-k8s-${purpose}`, ...more },
  });
  const refusing = () => [
    new ValidatingAdmissionPolicy(`${name}-os-mismatch`, policy("os-mismatch", mismatch), opts),
    new ValidatingAdmissionPolicyBinding(
      `${name}-os-mismatch`,
      binding("os-mismatch", { validationActions: ["Deny"] }),
      opts,
    ),
  ];
  const deriving = () => [
    new MutatingAdmissionPolicy(`${name}-os-selector`, policy("os-selector", derivation), opts),
    new MutatingAdmissionPolicyBinding(`${name}-os-selector`, binding("os-selector", {}), opts),
  ];
  return [...(refuseMismatch ? refusing() : []), ...(deriveSelector ? deriving() : [])];
}
