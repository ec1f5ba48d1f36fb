// SIG Windows' webhook, which copies a credential spec into a pod and checks that the pod's service account may use it.
// Its chart is not used: that needs cert-manager, and sends every pod to the webhook, so that not even the CNI could
// start first. Here the webhook gets only pods that use gMSA.
import {
  MutatingWebhookConfiguration,
  ValidatingWebhookConfiguration,
} from "@pulumi/kubernetes/admissionregistration/v1";
import { Secret, Service } from "@pulumi/kubernetes/core/v1";
import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";
import { toBase64 } from "../bootstrap/encoding";
import { sleepersOf } from "../description/addons/standby";
import { allow, grantAccess } from "./access";
import type { AddonContext } from "./context";
import { linuxOnly, masterTolerations, skipAwait } from "./placement";
import { createController, environment, type Pod } from "./workloads";

export const GMSA_GROUP = "windows.k8s.io";
export const GMSA_RESOURCE = "gmsacredentialspecs";

const [app, namespace, port] = ["gmsa-webhook", "kube-system", 8443];

/**
 * Nothing renews this certificate, so it lasts as long as the cluster's CA. Only the API server trusts it, and only for
 * this webhook.
 */
function createCertificate(name: string, opts: pulumi.ResourceOptions) {
  const key = pulumi.secret(new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }, opts).privateKeyPem);
  const host = `${app}.${namespace}.svc`;
  const use = { allowedUses: ["digital_signature", "server_auth"], validityPeriodHours: 30 * 365 * 24 };
  const { certPem } = new tls.SelfSignedCert(
    name,
    { privateKeyPem: key, subject: { commonName: host }, dnsNames: [host], ...use },
    opts,
  );
  return { key, certificate: pulumi.unsecret(certPem) };
}

function podOf(context: AddonContext): Pod {
  const container = {
    name: "webhook",
    image: context.spec.addons.gmsa.image,
    args: ["--cert-reload=true"],
    env: environment({ TLS_CRT: "/tls/tls.crt", TLS_KEY: "/tls/tls.key", HTTPS_PORT: String(port) }),
    readinessProbe: { httpGet: { scheme: "HTTPS", path: "/health", port } },
    resources: { requests: { cpu: "10m", memory: "32Mi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [{ name: "tls", mountPath: "/tls", readOnly: true }],
  };
  return {
    nodeSelector: linuxOnly,
    tolerations: masterTolerations(context),
    priorityClassName: "system-cluster-critical",
    serviceAccountName: app,
    securityContext: { runAsNonRoot: true, runAsUser: 65_532, seccompProfile: { type: "RuntimeDefault" } },
    containers: [container],
    volumes: [{ name: "tls", secret: { secretName: app } }],
  };
}

const namesSpec = (holder: string) =>
  ["gmsaCredentialSpecName", "gmsaCredentialSpec"]
    .map((field) => `${holder}.?securityContext.windowsOptions.${field}.hasValue()`)
    .join(" || ");

const usesGmsa = `${namesSpec("object.spec")} || object.spec.containers.exists(c, ${namesSpec("c")})`;

function configuration(path: string, certificate: pulumi.Output<string>) {
  const webhook = {
    name: "admission-webhook.windows-gmsa.sigs.k8s.io",
    clientConfig: { service: { name: app, namespace, path }, caBundle: certificate.apply(toBase64) },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["pods"], operations: ["CREATE"] }],
    matchConditions: [{ name: "uses-gmsa", expression: usesGmsa }],
    failurePolicy: "Fail",
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  return { metadata: { name: app }, webhooks: [webhook] };
}

export function createGmsaWebhook(name: string, context: AddonContext, opts: pulumi.CustomResourceOptions) {
  const id = `${name}-${app}`;
  const { key, certificate } = createCertificate(id, { parent: opts.parent });
  const metadata = { name: app, namespace, annotations: skipAwait };
  // The webhook checks a service account's rights in the pod's own namespace, which may be any.
  const everywhere = [
    allow(GMSA_GROUP, [GMSA_RESOURCE], ["get"]),
    allow("authorization.k8s.io", ["localsubjectaccessreviews"], ["create"]),
  ];
  // Each replica needs its own node, and would keep an autoscaled one from sleeping.
  const asleep = Object.values(context.spec.pools).reduce(
    (sum, pool) => sum + (pool.os === "linux" ? sleepersOf(pool) : 0),
    0,
  );
  const replicas = Math.min(2, context.nodes.filter(({ os }) => os === "linux").length - asleep);
  return [
    ...grantAccess(name, { account: app, namespace, everywhere }, opts),
    new Secret(
      id,
      { metadata, type: "kubernetes.io/tls", stringData: { "tls.crt": certificate, "tls.key": key } },
      opts,
    ),
    createController(name, { app, namespace, replicas, pod: podOf(context) }, opts),
    new Service(id, { metadata, spec: { selector: { app }, ports: [{ port: 443, targetPort: port }] } }, opts),
    new MutatingWebhookConfiguration(id, configuration("/mutate", certificate), opts),
    // The API server itself lets no update change a pod's credential spec.
    new ValidatingWebhookConfiguration(id, configuration("/validate", certificate), opts),
  ];
}
