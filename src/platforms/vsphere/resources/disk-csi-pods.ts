import { type AddonContext } from "../../../addons/context";
import { linuxOnly, masterTolerations, onMasters, tolerateEverything, windowsOnly } from "../../../addons/placement";
import { type Container, environment, ownNodeName, type Pod } from "../../../addons/workloads";
import { nodePaths } from "../../../support/node-paths";
import { controllerAccess, namespace, nodeAccess } from "./disk-csi-access";
import { configFolder, diskCsiConfigFile } from "./driver-config";

export const driverName = "csi.vsphere.vmware.com";
export const featuresName = `internal-feature-states.${driverName}`;
export const configSecretName = "vsphere-config-secret";

/** The releases that driver 3.7 ships with. */
const sidecarVersions = {
  "csi-attacher": "v4.9.0",
  "csi-node-driver-registrar": "v2.13.0",
  "csi-provisioner": "v4.0.1",
  "csi-resizer": "v1.12.0",
  "csi-snapshotter": "v8.2.0",
  livenessprobe: "v2.15.0",
};

/** One volume of a pod, and where its containers find it. */
interface Mount {
  readonly name: string;
  readonly mountPath: string;
}

const socketFolder: Mount = { name: "socket", mountPath: "/csi" };
const registryFolder: Mount = { name: "registry", mountPath: "/registration" };
const socket = "/csi/csi.sock";

const sidecar = (name: keyof typeof sidecarVersions, address: string, args: string[] = []): Container => ({
  name,
  image: `registry.k8s.io/sig-storage/${name}:${sidecarVersions[name]}`,
  args: [`--csi-address=${address}`, ...args],
  volumeMounts: [socketFolder],
});

const program = (image: "driver" | "syncer", version: string, args: string[] = []) => ({
  image: `registry.k8s.io/csi-vsphere/${image}:v${version}`,
  args: [`--fss-name=${featuresName}`, `--fss-namespace=${namespace}`, ...args],
});

const commonSettings = { CSI_NAMESPACE: namespace, LOGGER_LEVEL: "PRODUCTION" };

const serving = (mode: "controller" | "node", endpoint: string) => ({
  ...commonSettings,
  CSI_ENDPOINT: endpoint,
  X_CSI_MODE: mode,
  X_CSI_SPEC_DISABLE_LEN_CHECK: "true",
});

/** Answered by the livenessprobe sidecar. */
const health = { path: "/healthz", port: 9808 };

const leading = (lease: number, renew: number, retry: number) => [
  "--leader-election",
  `--leader-election-lease-duration=${lease}s`,
  `--leader-election-renew-deadline=${renew}s`,
  `--leader-election-retry-period=${retry}s`,
];

function controllerSidecars(zoned: boolean): Container[] {
  // vCenter's tasks can take minutes.
  const patient = ["--timeout=300s", "--kube-api-qps=100", "--kube-api-burst=100", ...leading(120, 60, 30)];
  const topology = zoned ? ["--feature-gates=Topology=true", "--strict-topology"] : [];
  return [
    // The Windows plugin reads this default as NTFS.
    sidecar("csi-provisioner", socket, [...patient, "--default-fstype=ext4", ...topology]),
    sidecar("csi-attacher", socket, [...patient, "--worker-threads=100"]),
    sidecar("csi-resizer", socket, [...patient, "--handle-volume-inuse-error=false"]),
    sidecar("csi-snapshotter", socket, [...patient, "--extra-create-metadata"]),
    sidecar("livenessprobe", socket),
  ];
}

export function controllerPod(context: AddonContext, version: string, zoned: boolean): Pod {
  const config = { name: "config", mountPath: configFolder, readOnly: true };
  const securityContext = { runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532 };
  const settings = {
    ...commonSettings,
    VSPHERE_CSI_CONFIG: `${configFolder}/${diskCsiConfigFile}`,
    INCLUSTER_CLIENT_QPS: "100",
    INCLUSTER_CLIENT_BURST: "100",
  };
  const driver: Container = {
    name: "vsphere-csi-controller",
    ...program("driver", version),
    env: environment({
      ...settings,
      ...serving("controller", `unix://${socket}`),
      X_CSI_SERIAL_VOL_ACCESS_TIMEOUT: "3m",
    }),
    securityContext,
    volumeMounts: [config, socketFolder],
    ports: [{ name: "metrics", containerPort: 2112 }],
    livenessProbe: { httpGet: health, initialDelaySeconds: 30, timeoutSeconds: 10, periodSeconds: 180 },
  };
  const syncer: Container = {
    name: "vsphere-syncer",
    ...program("syncer", version, leading(30, 20, 10)),
    env: environment({ ...settings, FULL_SYNC_INTERVAL_MINUTES: "30" }),
    securityContext,
    volumeMounts: [config],
    ports: [{ name: "syncer-metrics", containerPort: 2113 }],
  };
  return {
    nodeSelector: onMasters,
    tolerations: masterTolerations(context),
    priorityClassName: "system-cluster-critical",
    serviceAccountName: controllerAccess.account,
    // vCenter's name is resolved as the node resolves it, so that storage does not depend on CoreDNS.
    dnsPolicy: "Default",
    containers: [driver, syncer, ...controllerSidecars(zoned)],
    volumes: [
      { name: config.name, secret: { secretName: configSecretName } },
      { name: socketFolder.name, emptyDir: {} },
    ],
  };
}

const nodePod = {
  tolerations: tolerateEverything,
  priorityClassName: "system-node-critical",
  serviceAccountName: nodeAccess.account,
};

const onHostNetwork = { hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet" };

const hostVolume = (name: string, path: string, type?: string) => ({ name, hostPath: { path, type } });

const nodePlugin = (version: string, endpoint: string): Container => ({
  name: "vsphere-csi-node",
  ...program("driver", version),
  env: [
    ownNodeName("NODE_NAME"),
    ...environment({
      ...serving("node", endpoint),
      X_CSI_SPEC_REQ_VALIDATION: "false",
      NODEGETINFO_WATCH_TIMEOUT_MINUTES: "1",
      // Four SCSI controllers of 15 disks, less the system disk. Later drivers know this themselves.
      MAX_VOLUMES_PER_NODE: "59",
    }),
  ],
  livenessProbe: { httpGet: health, initialDelaySeconds: 10, timeoutSeconds: 5, periodSeconds: 5 },
});

const registrar = (address: string, hostSocket: string, args: string[] = []): Container => ({
  ...sidecar("csi-node-driver-registrar", address, [`--kubelet-registration-path=${hostSocket}`, ...args]),
  volumeMounts: [socketFolder, registryFolder],
});

export function linuxNodePod(version: string): Pod {
  const root = nodePaths.linux.kubeletRoot;
  const folder = `${root}/plugins/${driverName}`;
  const mounts = [
    { name: "kubelet", mountPath: root, mountPropagation: "Bidirectional" },
    { name: "dev", mountPath: "/dev" },
    { name: "sys-block", mountPath: "/sys/block" },
    { name: "sys-devices", mountPath: "/sys/devices" },
  ];
  return {
    ...nodePod,
    ...onHostNetwork,
    nodeSelector: linuxOnly,
    containers: [
      {
        ...nodePlugin(version, `unix://${socket}`),
        securityContext: { privileged: true },
        volumeMounts: [socketFolder, ...mounts],
      },
      registrar(socket, `${folder}/csi.sock`),
      sidecar("livenessprobe", socket),
    ],
    volumes: [
      hostVolume(socketFolder.name, folder, "DirectoryOrCreate"),
      hostVolume(registryFolder.name, `${root}/plugins_registry`, "Directory"),
      ...mounts.map(({ name, mountPath }) => hostVolume(name, mountPath, "Directory")),
    ],
  };
}

const windowsRoot = nodePaths.windows.kubeletRoot;
const windowsFolder = `${windowsRoot}\\plugins\\${driverName}`;
const windowsRegistry = `${windowsRoot}\\plugins_registry`;

/** The driver's own manifests double the backslashes of paths in arguments, so only that form is tested upstream. */
const doubled = (path: string) => path.replaceAll("\\", "\\\\");
const windowsSocket = doubled(`${windowsFolder}\\csi.sock`);

const windowsMounts: Mount[] = [
  { name: socketFolder.name, mountPath: "C:\\csi" },
  { name: "kubelet", mountPath: windowsRoot },
];

const windowsVolumes = [
  hostVolume(socketFolder.name, windowsFolder, "DirectoryOrCreate"),
  hostVolume(registryFolder.name, windowsRegistry, "Directory"),
  hostVolume("kubelet", windowsRoot, "Directory"),
];

/** From 3.5: processes of the host, which see its paths and manage its disks themselves. */
export function hostProcessNodePod(version: string): Pod {
  const endpoint = `unix://${windowsSocket}`;
  const registration = `--plugin-registration-path=${doubled(`${windowsRegistry}\\`)}`;
  return {
    ...nodePod,
    ...onHostNetwork,
    nodeSelector: windowsOnly,
    securityContext: { windowsOptions: { hostProcess: true, runAsUserName: "NT AUTHORITY\\SYSTEM" } },
    containers: [
      { ...nodePlugin(version, endpoint), command: ["csi.exe"], volumeMounts: windowsMounts },
      { ...registrar(endpoint, windowsSocket, [registration]), command: ["csi-node-driver-registrar.exe"] },
      { ...sidecar("livenessprobe", endpoint), command: ["livenessprobe.exe"] },
    ],
    volumes: windowsVolumes,
  };
}

/** Before 3.5: ordinary containers, which reach the disks through the csi-proxy service's pipes. */
export function proxiedNodePod(version: string): Pod {
  const endpoint = `unix://${doubled("C:\\csi\\csi.sock")}`;
  const pipes = ["disk-v1", "volume-v1", "filesystem-v1", "system-v1alpha1"].map((api): Mount => {
    const name = `csi-proxy-${api}`;
    return { name, mountPath: `\\\\.\\pipe\\${name}` };
  });
  return {
    ...nodePod,
    nodeSelector: windowsOnly,
    containers: [
      { ...nodePlugin(version, endpoint), volumeMounts: [...windowsMounts, ...pipes] },
      registrar(endpoint, windowsSocket),
      sidecar("livenessprobe", socket),
    ],
    volumes: [...windowsVolumes, ...pipes.map(({ name, mountPath }) => hostVolume(name, mountPath))],
  };
}
