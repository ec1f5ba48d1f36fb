// Checks the flags of a control-plane program. scripts/control-plane-tables.ts writes the tables.
import { scalarFrom } from "../../kubelet/flag-syntax";
import { bareFlag } from "../../kubelet/flags";
import { hasControlCharacter } from "../../kubelet/scalars";
import { Table } from "../../kubelet/tables";
import { secondsOf } from "../../kubelet/units";
import { type Program, PROGRAM_FILES } from "../../support/control-plane";
import { explainName, type NameContext } from "./names";
import plugins from "./tables/admission-plugins.json";
import apiServer from "./tables/kube-apiserver.json";
import controllerManager from "./tables/kube-controller-manager.json";
import scheduler from "./tables/kube-scheduler.json";

/** Each flag's type, as the program's help names it. */
const flagTables = {
  apiServer: new Table<string>(apiServer),
  controllerManager: new Table<string>(controllerManager),
  scheduler: new Table<string>(scheduler),
};
const pluginTable = new Table<string>(plugins);

type Owned = readonly (readonly [names: RegExp, reason: string])[];

const use = (field: string) => `The package sets this. Use ${field}.`;
const KUBEADM = "kubeadm sets this, and the cluster relies on its value. Remove it.";

const ownedByAll: Owned = [
  [/^feature-gates$/, use("featureGates")],
  [/^service-cluster-ip-range$/, use("network.serviceCidr")],
  [/^(cloud-provider|cloud-config)$/, use("addons.cloudController")],
  [/^(help|version)$/, "With this the program prints and exits. Remove it."],
  [/^(secure-port|client-ca-file|tls-(cert|private-key)-file|requestheader-(?!uid).*)$/, KUBEADM],
  [/^(master|leader-elect|((authentication|authorization)-)?kubeconfig)$/, KUBEADM],
];

const owned: Record<Program, Owned> = {
  apiServer: [
    [/^oidc-(?!signing-algs)/, use("access.oidc")],
    [/^audit-(policy-file|log-(path|maxage|maxbackup|maxsize))$/, use("controlPlane.audit")],
    [/^encryption-provider-config/, use("controlPlane.encryptSecrets")],
    [/^admission-control$/, "This replaces the plugins that the cluster needs. Use enable-admission-plugins."],
    [/^anonymous-auth$/, "The kubelet's and the load balancer's health checks are anonymous. Remove it."],
    [/^(etcd-(servers|cafile|certfile|keyfile|prefix)|storage-backend|(advertise|bind)-address)$/, KUBEADM],
    [/^(allow-privileged|enable-bootstrap-token-auth|authorization-mode|(kubelet|proxy)-client-.*)$/, KUBEADM],
    [/^service-account-(issuer|key-file|signing-.*)$/, KUBEADM],
  ],
  controllerManager: [
    [/^(cluster-cidr|allocate-node-cidrs|node-cidr-mask-size.*)$/, use("network.podCidr")],
    [/^(cluster-name|cluster-signing-.*-file|root-ca-file)$/, KUBEADM],
    [/^(service-account-private-key-file|use-service-account-credentials)$/, KUBEADM],
  ],
  scheduler: [],
};

export const itemsOf = (list: string): string[] => list.split(",").flatMap((item) => item.trim() || []);

function explainType(value: string, type = ""): string | undefined {
  if (type === "bool") return typeof scalarFrom(value, type) === "boolean" ? undefined : "Write true or false.";
  if (type === "duration")
    return Number.isNaN(secondsOf(value)) ? "Write a duration with units, such as 30s." : undefined;
  if (/^int\d*Slice$/.test(type))
    return /^-?\d+(,-?\d+)*$/.test(value) ? undefined : "Write whole numbers with commas and no spaces, such as 23,29.";
  if (/^(int|Level)/.test(type)) return /^-?\d+$/.test(value) ? undefined : "Write a whole number.";
  return type.startsWith("float") && typeof scalarFrom(value, type) !== "number" ? "Write a number." : undefined;
}

export interface FlagSettings {
  readonly flags: Readonly<Record<string, string>>;
  readonly files: Readonly<Record<string, string>>;
}

const namesFile = /(-file|(?<!^runtime-)config|-manifest|-certificate-authority)$|-filepath-/;

/** A program runs in a container, which sees only a few of its master's folders. */
function explainFile(program: Program, path: string, files: FlagSettings["files"]): string | undefined {
  const isMounted = program !== "scheduler" && /^\/etc\/(kubernetes\/pki|ssl\/certs)\//.test(path);
  if (path === "" || isMounted || Object.keys(files).some((name) => path === `${PROGRAM_FILES}/${name}`))
    return undefined;
  return `The program has no such file. Put its text in controlPlane.${program}.files, and name ${PROGRAM_FILES}/NAME here.`;
}

/** By their short and their long names. */
const neededControllerOff =
  /^-(bootstrap-?signer|token-?cleaner|job(-controller)?$|(csr|certificatesigningrequest-)(approving|signing))/;

function explainValue(name: string, value: string, context: NameContext): string | undefined {
  const items = itemsOf(value);
  if (name === "bind-address" && !["127.0.0.1", "0.0.0.0"].includes(value)) {
    return "A master checks this program's health on loopback. Use 127.0.0.1 or 0.0.0.0.";
  }
  if (name === "controllers" && items.some((item) => neededControllerOff.test(item))) {
    return "Nodes join and change through bootstrapsigner, tokencleaner, csrapproving, csrsigning and job. Leave them on.";
  }
  if (name === "disable-admission-plugins" && items.includes("NodeRestriction")) {
    return "NodeRestriction keeps a node from acting for another. Leave it on.";
  }
  if (!name.endsWith("able-admission-plugins")) return undefined;
  return items.map((plugin) => explainName("admission plugin", plugin, pluginTable, context)).find(Boolean);
}

function explainFlag(program: Program, name: string, value: string, { files }: FlagSettings, context: NameContext) {
  if (!/^[a-z][a-z0-9-]*$/.test(name)) return "This is not a flag's name. Write it as `name: value`.";
  if (hasControlCharacter(value)) return "This holds a control character, such as a line break. Remove it.";
  return (
    [...ownedByAll, ...owned[program]].find(([names]) => names.test(name))?.[1] ??
    explainName("flag", name, flagTables[program], context) ??
    explainType(value, flagTables[program].get(name, context.version)) ??
    (namesFile.test(name) ? explainFile(program, value, files) : undefined) ??
    explainValue(name, value, context)
  );
}

export function checkFlags(program: Program, settings: FlagSettings, context: NameContext): void {
  const seen = new Set<string>();
  for (const [written, value] of Object.entries(settings.flags)) {
    const name = bareFlag(written);
    const fault = seen.has(name)
      ? "This flag is repeated in another spelling. Keep one of them."
      : explainFlag(program, name, value, settings, context);
    const path = ["controlPlane", program, "flags", written];
    if (fault !== undefined) context.report.error(path, fault);
    else if (name === "enable-admission-plugins" && itemsOf(value).includes("AlwaysPullImages")) {
      context.report.warn(
        path,
        "With AlwaysPullImages, a node that cannot pull its pause image cannot be changed. Change a mirror, proxy or registry account while the old one still works.",
      );
    }
    seen.add(name);
  }
}

/** The flags as the program takes them: without dashes, and with a value for a switch that was written without one. */
export function plainFlags(program: Program, { flags }: FlagSettings, version: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(flags).map(([written, value]) => {
      const name = bareFlag(written);
      return [name, value === "" && flagTables[program].get(name, version) === "bool" ? "true" : value];
    }),
  );
}
