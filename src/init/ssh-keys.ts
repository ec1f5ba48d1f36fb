// Public keys from the user's files. No message repeats what a file holds, since it may be a private key.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { admin } from "../description/accounts/admin";
import { InvalidFileError, refuseFile } from "../description/file/problems";
import { readText } from "../description/file/text";

const limit = { bytes: 1 << 20, message: "This is too large for a public key. Give a .pub file." };

export const PRIVATE_KEY = /PRIVATE KEY|PuTTY-User-Key-File|b3BlbnNzaC1rZXkt/;

/** A prompt, and `--ssh-key=~/...`, get the tilde from the shell as it was typed. */
export const expandHome = (file: string): string => file.replace(/^~(?=[\\/]|$)/, () => os.homedir());

/** The keys of a .pub file, or of a file with one on each line. Throws InvalidFileError. */
export function readPublicKeys(file: string): string[] {
  const text = readText(expandHome(file), limit);
  if (PRIVATE_KEY.test(text)) refuseFile(file, "This is a private key. Give the public one, whose name ends in .pub.");
  if (/^-+ ?BEGIN .*PUBLIC KEY/m.test(text))
    refuseFile(file, "This key is not in OpenSSH's one-line format. Convert it with `ssh-keygen -i`.");
  const keys = text.split("\n").flatMap((written, index) => {
    const key = written.trim().replace(/\s+/g, " ");
    if (key === "" || key.startsWith("#")) return [];
    const [issue] = admin.safeParse({ sshPublicKeys: [key] }).error?.issues ?? [];
    if (issue) refuseFile(file, issue.message, index + 1);
    // A comment in a legacy code page loses its accents, which a cluster file would be refused for.
    return [key.replaceAll("\uFFFD", "?")];
  });
  if (keys.length === 0) refuseFile(file, "This file holds no key. Give a .pub file.");
  return keys;
}

/** The files ~/.ssh/*.pub that nodes would accept. */
export function ownKeyFiles(): string[] {
  const folder = expandHome("~/.ssh");
  const names = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder) : [];
  const isUsable = (file: string): boolean => {
    try {
      return readPublicKeys(file).length > 0;
    } catch (error) {
      if (error instanceof InvalidFileError) return false;
      throw error;
    }
  };
  return names
    .filter((name) => name.endsWith(".pub"))
    .map((name) => path.join("~", ".ssh", name))
    .filter(isUsable);
}
