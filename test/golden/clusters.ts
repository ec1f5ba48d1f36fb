import { azureCluster, patched, vsphereCluster } from "../helpers/clusters";

const sizes = { pools: { lin: { count: 1 }, win: { count: 1 } } };

const company = patched(sizes, {
  controlPlane: { count: 1, certificateNames: ["api.corp.example"], audit: { enabled: true } },
  pools: {
    lin: { steps: { afterJoin: [{ name: "inventory", script: "echo joined" }] } },
    win: {
      domain: {
        name: "corp.example",
        organizationalUnit: "OU=Kubernetes,DC=corp,DC=example",
        dnsServers: ["10.1.0.4"],
        username: "node-joiner@corp.example",
        password: "domain-password",
      },
      steps: { beforeJoin: [{ name: "time-zone", script: "Set-TimeZone -Id UTC" }] },
    },
  },
  csiProxy: { enabled: true },
  proxy: {
    http: "http://proxy.corp.example:3128",
    noProxy: [".corp.example"],
    username: "nodes",
    password: "proxy-password",
  },
  mirror: { files: "https://files.corp.example/k8s", images: "registry.corp.example/k8s" },
  registries: { "registry.corp.example": { username: "puller", password: "registry-password" } },
  access: { oidc: { issuerUrl: "https://login.corp.example", clientId: "kubernetes", useProxy: false } },
});

const acr = {
  azure: {
    containerRegistryIds: {
      apps: "/subscriptions/0/resourceGroups/shared/providers/Microsoft.ContainerRegistry/registries/apps",
    },
  },
  checksums: { "linux/acr-credential-provider": "a".repeat(64), "windows/acr-credential-provider": "b".repeat(64) },
};

const kinds = { "first-master": "demo-master-0", "linux-agent": "demo-lin-0", "windows-agent": "demo-win-0" };
const withLaterMaster = { ...kinds, "later-master": "demo-master-1" };

/** Each cluster has a folder in expected/, with a file for each kind of node. */
export const clusters = {
  azure: { description: azureCluster(sizes), nodes: withLaterMaster },
  "azure-company": { description: azureCluster(patched(company, acr)), nodes: kinds },
  vsphere: { description: vsphereCluster(sizes), nodes: withLaterMaster },
  "vsphere-company": { description: vsphereCluster(company), nodes: kinds },
};
