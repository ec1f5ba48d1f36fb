// Gives a real program a node's files at their own paths, so that no test has to edit a path in them.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { skipWithout } from "./shared";

const folders = ["etc", "var", "run"];

/** A node has cgroup v2, whatever this machine has. From 1.35 the kubelet refuses v1. */
const mounts = [
  ...folders.map((name) => `mount --bind "$0/${name}" /${name}`),
  "mount -rt cgroup2 none /sys/fs/cgroup",
];

/** Only loopback, with a default route from which kubeadm finds the node's address. */
const network = ["ip link set lo up", "ip address add 192.0.2.10/24 dev lo", "ip route add default dev lo"];

/** Gives the enclosing suite a way to make nodes' file systems, and skips it where there are no namespaces. */
export function useNodeRoots() {
  let parent;
  before(function () {
    if (spawnSync("unshare", ["-rnmC", "ip", "link"]).status !== 0) skipWithout(this, "namespaces and iproute2");
    parent = fs.mkdtempSync(path.join(os.tmpdir(), "nodes-"));
  });
  after(() => parent && fs.rmSync(parent, { recursive: true }));

  /** To Linux, a Windows path is the name of a file in the working folder, which here stands for drive C. */
  return (files: { path: string; content: string }[] = []) => {
    const root = fs.mkdtempSync(path.join(parent, "node-"));
    for (const name of ["etc", "run", "var/lib", "var/log"]) fs.mkdirSync(path.join(root, name), { recursive: true });
    for (const file of files) {
      const target = path.join(root, file.path.replace(/^C:/, ""));
      fs.mkdirSync(path.dirname(target), { recursive: true });
      fs.writeFileSync(target, file.content);
    }
    return root;
  };
}

/** The start of a command line whose program sees this root's /etc, /var and /run. */
export function onNode(root: string, { ownNetwork = true } = {}): string[] {
  const steps = [...(ownNetwork ? network : []), ...mounts, 'exec "$@"'];
  return ["unshare", ownNetwork ? "-rmCn" : "-rmC", "sh", "-c", steps.join(" && "), root];
}

export function runOnNode(root: string, command: string[], options = {}) {
  const [program, ...args] = [...onNode(root), ...command];
  return spawnSync(program, args, { cwd: root, encoding: "utf8", timeout: 60_000, ...options });
}
