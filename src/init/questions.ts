// What `init` must know. The command's options are made from this list, so it loads little.
import type { Platform } from "../platform";
import type { Question } from "../description/starter";

export const languages = ["typescript", "yaml"] as const;
export type Language = (typeof languages)[number];

export const name: Question = {
  option: "name",
  value: "name",
  text: "Name of the cluster and of the Pulumi project",
  path: ["name"],
};

export const kubernetesVersion: Question = {
  option: "kubernetes-version",
  value: "version",
  text: "Kubernetes version",
  path: ["kubernetesVersion"],
};

/** Its answers are the paths of key files, and not the keys. */
export const sshKey: Question = {
  option: "ssh-key",
  value: "file",
  text: "SSH public key file, for the nodes' administrator",
  path: ["admin", "sshPublicKeys"],
  list: true,
};

export const sharedQuestions = [name, kubernetesVersion, sshKey];

export const questionsFor = (platform: Platform): Question[] => [...sharedQuestions, ...platform.starter.questions];
