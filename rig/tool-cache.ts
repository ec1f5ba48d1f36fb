import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";

/** One way to get programs: `install` fills an empty folder, and leaves them in its `bin`. */
export interface Source {
  /** The folder's name in the cache. It names the version, so that a new pin installs afresh. */
  id: string;
  description: string;
  /** What this machine lacks in order to use the source, if anything. */
  lacks(): string | undefined;
  install(folder: string): Promise<void>;
}

export const cacheFolder = () =>
  path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "pulumi-hybrid-k8s");

function executableIn(folder: string, program: string): string | undefined {
  const file = path.join(folder, process.platform === "win32" ? `${program}.exe` : program);
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile() ? file : undefined;
  } catch {
    return undefined;
  }
}

/** Every program of this name on PATH, in the order in which a shell tries them. */
export function allOnPath(program: string): string[] {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  return [...new Set(folders.flatMap((folder) => executableIn(path.resolve(folder), program) ?? []))];
}

export const onPath = (program: string): string | undefined => allOnPath(program)[0];

export const cached = (source: Source, program: string) =>
  executableIn(path.join(cacheFolder(), source.id, "bin"), program);

export async function run(program: string, args: string[], cwd?: string): Promise<void> {
  await promisify(execFile)(program, args, { cwd, maxBuffer: 64 << 20 });
}

/**
 * Installs into a folder of its own and then links to it. Making the link is atomic, so no process sees half an
 * installation and none needs a lock. A rename would not do: conda writes the folder's path into what it installs.
 */
export async function install(source: Pick<Source, "id" | "install">): Promise<void> {
  const store = path.join(cacheFolder(), "store");
  fs.mkdirSync(store, { recursive: true });
  const attempt = fs.mkdtempSync(path.join(store, `${source.id}-`));
  const folder = path.join(attempt, "files");
  const link = path.join(cacheFolder(), source.id);
  try {
    await source.install(folder);
    if (!fs.existsSync(link) && fs.lstatSync(link, { throwIfNoEntry: false })) fs.unlinkSync(link);
    fs.symlinkSync(folder, link, "junction");
  } catch (error) {
    fs.rmSync(attempt, { recursive: true, force: true });
    const anotherProcessWon = fs.existsSync(link);
    if (!anotherProcessWon) throw error;
  }
}
