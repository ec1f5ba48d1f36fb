import fs from "node:fs";
import path from "node:path";
import { createProject } from "../../src/cli/init";
import { newFolder } from "../description/file/files";
import { sshKey } from "../helpers/clusters";

export const gitUrl = "git+https://git.example.test/pulumi-hybrid-k8s.git#v0.1.0";

export function keyFile(content: string | Buffer = `${sshKey}\n`) {
  const file = path.join(newFolder(), "id.pub");
  fs.writeFileSync(file, content);
  return file;
}

/** All that each platform must be told, by option. */
export const answers = {
  azure: { location: "westeurope", "api-allowed-cidr": "203.0.113.7/32" },
  vsphere: {
    server: "vcenter.example.test",
    username: "svc@vsphere.local",
    thumbprint: Array(20).fill("AB").join(":"),
    datacenter: "dc1",
    "compute-cluster": "cluster1",
    datastore: "ds1",
    network: "vm-network",
    "linux-template": "ubuntu-2404",
    "windows-template": "windows-2022",
    "node-cidr": "192.0.2.0/24",
    gateway: "192.0.2.1",
    "dns-server": "192.0.2.2",
    "control-plane-vip": "192.0.2.5",
    "master-addresses": "192.0.2.10-192.0.2.14",
  },
};

export const filesIn = (folder) =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((file) => fs.statSync(path.join(folder, file)).isFile())
      .map((file) => [file.replaceAll(path.sep, "/"), fs.readFileSync(path.join(folder, file), "utf8")]),
  );

/** Runs `init` in this process, with every answer that the platform needs. A null in `given` leaves one out. */
export async function initProject(options, given = {}, { folder = path.join(newFolder(), "demo"), asker } = {}) {
  const all = Object.entries({ "ssh-key": keyFile(), ...answers[options.platform], ...given });
  const values = new Map(all.filter(([, value]) => value !== null).map(([option, value]) => [option, [value].flat()]));
  const outcome = await createProject(folder, { language: "typescript", package: gitUrl, ...options }, values, asker);
  return { ...outcome, folder, files: filesIn(folder) };
}
