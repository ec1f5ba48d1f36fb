import assert from "node:assert/strict";
import { output } from "@pulumi/pulumi";
import { unresolved } from "../../../src/description/file";
import { requireVxlan } from "../../../src/plan/calico";
import { calicoValuesOf } from "../../../src/plan/calico/values";
import { checkCluster } from "../../../src/platforms";
import { Report } from "../../../src/support/problems";
import { azureCluster, errorsOf, vsphereCluster } from "../../helpers/clusters";
import { assertQuiet, assertRefused, assertWarned } from "../../helpers/verdicts";

/** Not patched in, since a patch would drop each null. */
const withValues = (values, more = {}, cluster = vsphereCluster) => {
  const description = cluster(more);
  return { ...description, addons: { calico: { ...description.addons?.calico, values } } };
};
const installing = (installation, more?, cluster?) => withValues({ installation }, more, cluster);
const network = (calicoNetwork, more?, cluster?) => installing({ calicoNetwork }, more, cluster);
const pool = (fields = {}) => ({ cidr: "10.244.0.0/16", blockSize: 25, encapsulation: "VXLAN", ...fields });
const pools = (...list) => network({ ipPools: list.map(pool) });
const halves = (first = {}, second = {}) =>
  pools({ cidr: "10.244.0.0/17", ...first }, { cidr: "10.244.128.0/17", ...second });
const linuxOnly = { pools: { win: null } };
const offWindows = (fields, more = {}) =>
  network({ windowsDataplane: "Disabled", ...fields }, { ...linuxOnly, ...more });
const felix = (fields) => withValues({ defaultFelixConfiguration: fields });
const limits = (cpu, name = "calico-node") =>
  installing({
    calicoNodeDaemonSet: { spec: { template: { spec: { containers: [{ name, resources: { limits: { cpu } } }] } } } },
  });
const provider = (kubernetesProvider, more?) => installing({ kubernetesProvider }, more);
const logging = (cni) => installing({ logging: { cni } });

/** What is wrong, the nearest description that is right, and the message. */
const refusals = {
  "a pool outside podCidr": [
    pools({ cidr: "192.168.0.0/16" }),
    pools({ cidr: "10.244.0.0/17" }),
    /ipPools.0.cidr: .*podCidr/,
  ],
  "a pool wider than podCidr": [pools({ cidr: "10.244.0.0/15" }), pools({}), /ipPools.0.cidr: .*podCidr/],
  "a pool in the service range": [halves({}, { cidr: "10.96.0.0/17" }), halves(), /ipPools.1.cidr: .*podCidr/],
  "an IPv6 pool": [halves({}, { cidr: "fd00::/48" }), halves(), /ipPools.1.cidr: .*IPv4 only/],
  "a pool without a range": [pools({ cidr: undefined }), pools({}), /ipPools.0.cidr: Calico requires/],
  "a name with capitals": [pools({ name: "My_Pool" }), pools({ name: "my-pool" }), /ipPools.0.name/],
  "a selector in Kubernetes' form": [
    pools({ nodeSelector: "zone=a" }),
    pools({ nodeSelector: "zone != 'a=b'" }),
    /nodeSelector: Calico's selectors/,
  ],
  "a range twice": [pools({}, {}), halves(), /ipPools.1.cidr: An earlier pool/],
  "a name twice": [halves({ name: "a" }, { name: "a" }), halves({ name: "a" }, { name: "b" }), /ipPools.1.name/],
  "a block's size in addresses": [pools({ blockSize: 64 }), pools({ blockSize: 24 }), /blockSize: .*20 to 32/],
  "a block larger than its pool": [
    halves({}, { cidr: "10.244.128.0/26" }),
    halves({}, { cidr: "10.244.128.0/25" }),
    /1.blockSize/,
  ],
  "a pool's default encapsulation": [pools({ encapsulation: undefined }), pools({}), /encapsulation: .*IPIP.*default/],
  "VXLANCrossSubnet, even with no Windows pool": [
    network({ ipPools: [pool({ encapsulation: "VXLANCrossSubnet" })] }, linuxOnly),
    offWindows({ ipPools: [pool({ encapsulation: "VXLANCrossSubnet" })] }),
    /encapsulation: .*Calico for Windows/,
  ],
  "IPIP without BGP": [
    offWindows({ ipPools: [pool({ encapsulation: "IPIP" })] }),
    offWindows({ ipPools: [pool({ encapsulation: "IPIP" })], bgp: "Enabled" }),
    /encapsulation: .*BGP/,
  ],
  "routes by Felix before Calico 3.32": [
    offWindows(
      { ipPools: [pool({ encapsulation: "None" })], clusterRoutingMode: "Felix" },
      { kubernetesVersion: "1.33.4" },
    ),
    offWindows({ ipPools: [pool({ encapsulation: "None" })], clusterRoutingMode: "Felix" }),
    /encapsulation: .*BGP/,
  ],
  "BGP beside Windows' VXLAN": [network({ bgp: "Enabled" }), network({ bgp: "Enabled" }, linuxOnly), /bgp: /],
  "Windows nodes without their dataplane": [
    network({ windowsDataplane: "Disabled" }),
    offWindows({}),
    /windowsDataplane/,
  ],
  "Windows nodes without Calico's API server": [
    withValues({ apiServer: { enabled: false } }),
    withValues({ apiServer: { enabled: false } }, linuxOnly),
    /apiServer.enabled/,
  ],
  "a value in the wrong case": [
    network({ hostPorts: "enabled" }),
    network({ hostPorts: "Enabled" }),
    /Use Enabled or Disabled/,
  ],
  "a boolean for a word": [pools({ natOutgoing: true }), pools({ natOutgoing: "Enabled" }), /natOutgoing/],
  "a number in quotes": [network({ mtu: "1400" }), network({ mtu: 1400 }), /mtu: .*whole number/],
  "one value for a list": [
    installing({ serviceCIDRs: "10.96.0.0/12" }),
    installing({ serviceCIDRs: ["10.96.0.0/12"] }),
    /a list/,
  ],
  "a quantity that is none": [limits(0.5), limits("0.5"), /limits.cpu: .*quantity/],
  "a container that the pod lacks": [limits(1, "node"), limits(1), /containers.0.name: .*calico-node/],
  "a toleration's effect": [
    installing({ controlPlaneTolerations: [{ key: "a", effect: "noSchedule" }] }),
    installing({ controlPlaneTolerations: [{ key: "a", effect: "NoSchedule" }] }),
    /0.effect/,
  ],
  "another service range": [
    installing({ serviceCIDRs: ["10.0.0.0/16"] }),
    installing({ serviceCIDRs: ["10.0.0.0/8"] }),
    /serviceCidr/,
  ],
  "no service range": [installing({ serviceCIDRs: null }), installing({ registry: null }), /serviceCIDRs/],
  "two ways to find an address": [
    network({ nodeAddressAutodetectionV4: { firstFound: true, interface: "eth0" } }, {}, azureCluster),
    network({ nodeAddressAutodetectionV4: { firstFound: false, interface: "eth0" } }, {}, azureCluster),
    /Keep either interface or firstFound/,
  ],
  "another CNI with Calico's addresses": [
    installing({ cni: { type: "AzureVNET" } }),
    installing({ cni: { type: "Calico" } }),
    /ipam.type/,
  ],
  "VXLAN with HostLocal": [
    installing({ cni: { ipam: { type: "HostLocal" } } }),
    installing({ cni: { ipam: null } }),
    /HostLocal/,
  ],
  "the provider AKS": [provider("AKS", linuxOnly), provider(""), /Typha/],
  "a provider that moves the Windows plugin": [provider("EKS"), provider("EKS", linuxOnly), /containerd does not look/],
  "a plugin's folder that containerd does not know": [
    installing({ cni: { binDir: "/usr/lib/cni" } }),
    installing(
      { cni: { binDir: "/usr/lib/cni" }, windowsNodes: { cniBinDir: "C:\\opt\\cni\\bin" } },
      { containerd: { linux: { plugins: { "io.containerd.grpc.v1.cri": { cni: { bin_dir: "/usr/lib/cni" } } } } } },
    ),
    /cni.binDir/,
  ],
  VPP: [network({ linuxDataplane: "VPP" }), network({ linuxDataplane: "Iptables" }), /VPP needs/],
  "BPF's own bootstrap": [
    offWindows({ linuxDataplane: "BPF", bpfNetworkBootstrap: "Enabled" }),
    offWindows({ linuxDataplane: "BPF" }),
    /bpfNetworkBootstrap/,
  ],
  "a registry's scheme": [
    installing({ registry: "https://corp.example" }),
    installing({ registry: "corp.example/" }),
    /registry/,
  ],
  "no replica": [installing({ controlPlaneReplicas: 0 }), installing({ controlPlaneReplicas: 1 }), /1 or more/],
  "a decimal size of the log": [logging({ logFileMaxSize: "100M" }), logging({ logFileMaxSize: "100Mi" }), /100Mi/],
  "a relative path": [installing({ flexVolumePath: "none" }), installing({ flexVolumePath: "None" }), /absolute/],
  "another port of the API": [
    withValues({ kubernetesServiceEndpoint: { port: 443 } }),
    withValues({ kubernetesServiceEndpoint: { host: "api.corp.example", port: 443 } }),
    /6443/,
  ],
  "another VXLAN port": [felix({ vxlanPort: 8472 }), felix({ vxlanPort: 4789 }), /4789/],
};

const warnings = {
  "an operator's release of one's own": [
    withValues({ tigeraOperator: { version: "v1.34.5" } }),
    /addons.calico.version instead/,
  ],
  "tolerations without a node that is not Ready": [
    withValues({ tolerations: [{ key: "node-role.kubernetes.io/control-plane", operator: "Exists" }] }),
    /get no network/,
  ],
  "no pool for Windows": [pools({ nodeSelector: 'kubernetes.io/os == "linux"' }), /No pool selects the Windows/],
  "a further pool outside podCidr": [halves({}, { cidr: "172.28.0.0/16" }), /ipPools.1.cidr: .*in a cluster that runs/],
  "a misspelt field": [network({ ipPool: [] }), /ipPool: .*Did you mean ipPools/],
  "a field in the wrong place": [installing({ mtu: 1400 }), /Move it to installation.calicoNetwork.mtu/],
  "a value that the chart lacks": [
    withValues({ calicoNetwork: { mtu: 1400 } }),
    /Move it to installation.calicoNetwork\./,
  ],
  "an MTU above the network's": [network({ mtu: 1500 }), /1450 or less/],
  "no pool": [pools(), /None of these pools/],
  "pools that overlap": [pools({}, { cidr: "10.244.128.0/17" }), /overlaps/],
  "no NAT": [pools({ natOutgoing: "Disabled" }), /natOutgoing/],
  "BPF beside Windows": [network({ linuxDataplane: "BPF" }), /BPF beside Windows/],
  "nftables without kube-proxy's": [network({ linuxDataplane: "Nftables" }), /kubeProxy.config.mode/],
  "Whisker alone": [withValues({ whisker: { enabled: true } }), /goldmane.enabled/],
  "no Installation": [installing({ enabled: false }), /installs nothing/],
  "Felix's settings while they are off": [
    withValues({ defaultFelixConfiguration: { logSeverityScreen: "Debug" } }, {}, azureCluster),
    /Add enabled: true/,
  ],
};

describe("Calico's values", () => {
  for (const [title, [bad, good, pattern]] of Object.entries(refusals)) {
    it(`are refused for ${title}`, () => {
      assertQuiet(good);
      assertRefused(bad, pattern);
    });
  }

  for (const [title, [description, pattern]] of Object.entries(warnings)) {
    it(`get a warning for ${title}`, () => assertWarned(description, pattern));
  }

  it("pass the checks as the package itself gives them", () => {
    for (const cluster of [azureCluster, vsphereCluster]) {
      assertQuiet(withValues(calicoValuesOf(checkCluster(cluster()).spec), {}, cluster));
    }
  });

  it("are not judged where only Pulumi knows them", () => {
    for (const description of [
      withValues({ installation: unresolved, defaultFelixConfiguration: unresolved }),
      installing({ cni: unresolved, serviceCIDRs: [unresolved], windowsNodes: unresolved }),
      installing({ calicoNetwork: unresolved, controlPlaneNodeSelector: unresolved }),
      network({ ipPools: unresolved, mtu: unresolved, bgp: unresolved, nodeAddressAutodetectionV4: unresolved }),
      pools({ cidr: unresolved }),
      withValues({ apiServer: unresolved, kubernetesServiceEndpoint: unresolved }),
    ])
      assertQuiet(description);
  });

  it("must be a plain map at the top, in an export as in a program", () => {
    for (const values of [unresolved, output({})]) assertRefused(withValues(values), /^addons\.calico\.values: /);
  });

  it("are judged without a crash, whatever their shape", () => {
    for (const odd of [null, 1, "a", true, [], [null], [[]], { constructor: 1 }]) {
      for (const description of [
        withValues({ installation: odd }),
        network(odd),
        network({ ipPools: odd }),
        felix(odd),
      ])
        errorsOf(description);
      errorsOf(pools({ allowedUses: odd }));
    }
  });

  it("replace vSphere's way to find a node's address, since the operator takes only one", () => {
    const description = network({ nodeAddressAutodetectionV4: { interface: "ens.*" } });
    assertWarned(description, /takes the place of the package's way/);
    const { installation } = calicoValuesOf(checkCluster(description).spec);
    assert.deepEqual(installation.calicoNetwork.nodeAddressAutodetectionV4, { interface: "ens.*" });
  });

  it("need VXLAN on a network that carries nothing else", () => {
    const judge = (encapsulation) => {
      const report = new Report();
      requireVxlan(checkCluster(offWindows({ bgp: "Enabled", ipPools: [pool({ encapsulation })] })).spec, report);
      return [report.errors.length, report.warnings.length];
    };
    assert.deepEqual(["VXLAN", "IPIP", "None", "VXLANCrossSubnet"].map(judge), [
      [0, 0],
      [1, 0],
      [0, 1],
      [0, 1],
    ]);
  });
});
