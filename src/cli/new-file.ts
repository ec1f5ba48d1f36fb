import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { refuseFile, refuseSystemError } from "../description/file/problems";

function refuseIfPresent(file: string): void {
  if (fs.lstatSync(file, { throwIfNoEntry: false }))
    refuseFile(file, "This exists already, and is never overwritten. Give another name.");
}

/** A private file that appears whole or not at all, and never in the place of another. */
export class NewFile {
  readonly #file: string;
  /** Where to write, until `keep`. */
  readonly draft: string;

  constructor(file: string) {
    this.#file = file;
    this.draft = path.join(path.dirname(file), `.hybrid-k8s-${randomUUID()}.partial`);
    try {
      if (file.endsWith("/") || file.endsWith(path.sep)) refuseFile(file, "This names a folder. Give a file's name.");
      refuseIfPresent(file);
      fs.writeFileSync(this.draft, "", { flag: "wx", mode: 0o600 });
    } catch (error) {
      refuseSystemError(file, error);
    }
  }

  keep(): void {
    try {
      // Unlike a rename, a link fails if the name has been taken meanwhile.
      fs.linkSync(this.draft, this.#file);
    } catch {
      // Some file systems have no links.
      refuseIfPresent(this.#file);
      fs.renameSync(this.draft, this.#file);
    }
  }

  dropDraft(): void {
    fs.rmSync(this.draft, { force: true });
  }
}
