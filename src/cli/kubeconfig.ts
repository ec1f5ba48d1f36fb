// Finds the kubeconfig as kubectl does.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { accessInFiles } from "../kube/kubeconfig";
import type { Access } from "../kube/api";
import { InvalidFileError, refuseFile } from "../description/file/problems";

const FIX = "Use the stack's, which `pulumi up` renews: `pulumi stack output kubeconfig --show-secrets > kubeconfig`.";

function filesOf(option: string | undefined, environment: NodeJS.ProcessEnv): string[] {
  if (option !== undefined) return [option];
  const listed = (environment.KUBECONFIG ?? "").split(path.delimiter).filter(Boolean);
  const present = listed.filter((file) => fs.existsSync(file));
  return present.length > 0 ? present : [listed[0] ?? path.join(os.homedir(), ".kube", "config")];
}

export function readKubeconfig(option: string | undefined, environment = process.env): Access {
  try {
    return accessInFiles(filesOf(option, environment));
  } catch (error) {
    if (!(error instanceof InvalidFileError)) throw error;
    refuseFile(error.file, [...error.problems.map(({ message }) => message), FIX].join(" "));
  }
}
