// Writes a project whole or not at all, and never over anything.
import fs from "node:fs";
import path from "node:path";
import { InvalidFileError, refuseSystemError } from "../description/file/problems";
import type { Files } from "./project";

/** Throws InvalidFileError if the folder holds any of these files. */
export function refuseExisting(folder: string, names: readonly string[]): void {
  let present: string[];
  try {
    fs.statSync(path.join(folder, path.sep), { throwIfNoEntry: false });
    present = names.filter((name) => fs.lstatSync(path.join(folder, name), { throwIfNoEntry: false }));
  } catch (error) {
    refuseSystemError(folder, error);
  }
  if (present.length === 0) return;
  const message = `This folder already has ${present.join(", ")}, and init overwrites nothing. Give a new folder.`;
  throw new InvalidFileError(folder, [{ path: [], message }]);
}

export function writeProject(folder: string, files: Files): void {
  refuseExisting(folder, Object.keys(files));
  const undo: (() => void)[] = [];
  function makeFolder(name: string): void {
    if (fs.existsSync(name)) return;
    makeFolder(path.dirname(name));
    fs.mkdirSync(name);
    undo.unshift(() => {
      fs.rmdirSync(name);
    });
  }

  for (const [name, content] of Object.entries(files)) {
    const file = path.resolve(folder, name);
    try {
      makeFolder(path.dirname(file));
      const descriptor = fs.openSync(file, "wx");
      undo.unshift(() => {
        fs.unlinkSync(file);
      });
      try {
        fs.writeFileSync(descriptor, content);
      } finally {
        fs.closeSync(descriptor);
      }
    } catch (error) {
      for (const step of undo) step();
      refuseSystemError(path.join(folder, name), error);
    }
  }
}
