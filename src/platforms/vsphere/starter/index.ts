import path from "node:path";
import type { Question, Starter } from "../../../description/starter";

const inVCenter = (option: string, value: string, text: string, ...field: string[]): Question => ({
  option,
  value,
  text,
  path: ["vsphere", ...field],
});

const poolAddresses = (option: string, pool: string, system: string): Question => ({
  option,
  value: "ranges",
  text: `Static addresses for ${system} agents, which otherwise use DHCP`,
  path: ["pools", pool, "addresses"],
  list: true,
  optional: true,
});

export const starter: Starter = {
  file: path.join(__dirname, "cluster.yaml"),
  questions: [
    inVCenter("server", "host", "vCenter's host name", "server"),
    inVCenter("username", "account", "vCenter account, such as k8s@vsphere.local", "username"),
    inVCenter("thumbprint", "hex", "Thumbprint of vCenter's certificate", "thumbprint"),
    inVCenter("datacenter", "name", "Datacenter", "datacenter"),
    inVCenter("compute-cluster", "name", "Compute cluster that runs the VMs", "computeCluster"),
    inVCenter("datastore", "name", "Datastore for the VMs' disks", "datastore"),
    inVCenter("network", "name", "Network (port group) for the VMs", "network"),
    inVCenter("linux-template", "name", "VM template for Linux nodes", "templates", "linux"),
    inVCenter("windows-template", "name", "VM template with Windows Server 2022", "templates", "windows"),
    { option: "node-cidr", value: "range", text: "CIDR range of the nodes' subnet", path: ["network", "nodeCidr"] },
    inVCenter("gateway", "address", "Gateway of the nodes' subnet", "gateway"),
    { ...inVCenter("dns-server", "addresses", "DNS servers for the nodes", "dnsServers"), list: true },
    inVCenter("control-plane-vip", "address", "Unused address in the subnet, for the API", "controlPlaneVip"),
    {
      option: "master-addresses",
      value: "ranges",
      text: "Static addresses for masters, such as 10.0.0.10-10.0.0.14",
      path: ["controlPlane", "addresses"],
      list: true,
    },
    poolAddresses("linux-addresses", "lin", "Linux"),
    poolAddresses("windows-addresses", "win", "Windows"),
    {
      option: "load-balancer-addresses",
      value: "ranges",
      text: "Addresses for Services of type LoadBalancer, if you want any",
      path: ["vsphere", "loadBalancerAddresses"],
      list: true,
      optional: true,
    },
  ],
  signIn: [],
  reminders: [
    "The VM templates must be prepared as docs/vsphere-templates.md describes.",
    "The machine that runs Pulumi must trust vCenter's certificate authority: Pulumi does not use the thumbprint.",
  ],
  outputs: [],
};
