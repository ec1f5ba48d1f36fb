import type { NodePlan } from "../../../plan/types";
import { nodePaths } from "../../../support/node-paths";
import { cloudConfig } from "../../../bootstrap/linux-node";
import type { NodeFile } from "../../../bootstrap/types";

/** In netplan's format. The adapter's MAC address is not known before the VM exists. */
function networkOf({ address, guest }: NodePlan) {
  const { prefixLength = 32, gateway, dnsServers = [], searchDomains } = guest ?? {};
  const ownDns = dnsServers.length > 0;
  const addressing =
    address === undefined
      ? // By default a lease goes by the machine id, which clones of a careless template share.
        { dhcp4: true, "dhcp-identifier": "mac", "dhcp4-overrides": { "use-dns": !ownDns } }
      : { addresses: [`${address}/${prefixLength}`], routes: gateway && [{ to: "0.0.0.0/0", via: gateway }] };
  const nameservers = ownDns ? { addresses: dnsServers, search: searchDomains } : undefined;
  return { version: 2, ethernets: { primary: { match: { name: "e*" }, ...addressing, nameservers } } };
}

/** What cloud-init reads. Only the user data holds secrets, and only it is wiped. */
export function linuxGuestData(node: NodePlan, files: readonly NodeFile[]): { metadata: object; userData: string } {
  const { scripts, settings, secrets } = nodePaths.linux;
  const units = ["hybrid-k8s-guest.service", "hybrid-k8s-prepare.service"];
  const administrator = {
    name: node.admin.username,
    shell: "/bin/bash",
    sudo: "ALL=(ALL) NOPASSWD:ALL",
    ssh_authorized_keys: node.admin.sshPublicKeys,
  };
  const ofMaster = [
    ["install", "-m", "644", ...units.map((unit) => `${scripts}/${unit}`), "/etc/systemd/system/"],
    ["systemctl", "enable", "--now", "--no-block", ...units],
  ];
  const ofAgent = [["bash", `${scripts}/loader.sh`, "start"]];
  const runcmd = [["chmod", "700", settings, secrets], ...(node.role === "agent" ? ofAgent : ofMaster)];
  return {
    metadata: { "instance-id": node.name, "local-hostname": node.name, network: networkOf(node) },
    userData: cloudConfig(files, { users: [administrator], ssh_pwauth: false, runcmd }),
  };
}
