import * as path from "node:path";
import { gzip, toYaml } from "./encoding";
import { scriptsIn } from "./scripts";
import type { NodeFile } from "./types";

/** The setup scripts and unit files: those of every Linux node, or those of a subfolder. */
export const linuxScripts = (part = ""): readonly NodeFile[] => scriptsIn(`bootstrap/linux/${part}`, "linux");

/**
 * Packs files for a node's launcher or loader. Each entry is the folder and file name, a NUL, the content and a NUL.
 */
export function linuxBundle(folders: Readonly<Record<string, readonly NodeFile[]>>): string {
  const entries = Object.entries(folders).flatMap(([folder, files]) =>
    files.map((file) => {
      if (file.content.includes("\0")) throw new Error(`${file.path} holds a NUL character.`);
      return `${folder}${path.posix.basename(file.path)}\0${file.content}\0`;
    }),
  );
  return gzip(entries.join("")).toString("base64");
}

/** User data that has cloud-init write these files in this order, for root alone. */
export function cloudConfig(files: readonly NodeFile[], others?: object): string {
  const items = toYaml(files.map((file) => ({ ...file, permissions: "0600" })));
  return `#cloud-config\nwrite_files:\n${items}${others ? toYaml(others) : ""}`;
}
