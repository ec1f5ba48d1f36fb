// Where a new project gets this package. It is not published, and a stranger could own its bare name on a registry.
import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { refuseFile, refuseSystemError } from "../description/file/problems";
import { expandHome } from "./ssh-keys";

export const packageRoot = path.resolve(__dirname, "../..");

interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
  readonly peerDependencies: Readonly<Record<string, string>>;
  readonly devDependencies: Readonly<Record<string, string>>;
}

export const manifest = JSON.parse(fs.readFileSync(path.join(packageRoot, "package.json"), "utf8")) as Manifest;

export interface PackageSource {
  /** For the project's package.json. */
  readonly dependency: string;
  /** A tarball goes into the project, so that any clone of the project can install it. */
  readonly files: Readonly<Record<string, Buffer>>;
}

const vendored = (name: string, tarball: Buffer): PackageSource => ({
  dependency: `file:vendor/${name}`,
  files: { [`vendor/${name}`]: tarball },
});

/** Packs the running copy. */
export function ownTarball(): PackageSource {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-pack-"));
  try {
    for (const entry of ["README.md", "LICENSE", ...manifest.files.filter((pattern) => !pattern.startsWith("!"))]) {
      const filter = (file: string): boolean => path.basename(file) !== "node_modules";
      fs.cpSync(path.join(packageRoot, entry), path.join(folder, entry), { recursive: true, filter });
    }
    // npm would run `prepare`, which builds from sources that an installed copy lacks.
    fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify({ ...manifest, scripts: undefined }, null, 2));
    execSync("npm pack --offline --no-update-notifier --no-dry-run --pack-destination .", {
      cwd: folder,
      stdio: "pipe",
    });
    const name = `${manifest.name}-${manifest.version}.tgz`;
    return vendored(name, fs.readFileSync(path.join(folder, name)));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

function isOurs(tarball: Buffer): boolean {
  try {
    return gunzipSync(tarball, { maxOutputLength: 1 << 28 }).includes(`"name": "${manifest.name}"`);
  } catch {
    return false;
  }
}

function tarballAt(file: string): PackageSource {
  let tarball: Buffer;
  try {
    tarball = fs.readFileSync(expandHome(file));
  } catch (error) {
    refuseSystemError(file, error);
  }
  if (!isOurs(tarball)) refuseFile(file, `This is not a whole tarball of ${manifest.name}. \`npm pack\` makes one.`);
  const name = path.basename(file);
  // npm reads the dependency as a URL.
  return vendored(/^\w[\w.-]*\.tgz$/.test(name) ? name : `${manifest.name}.tgz`, tarball);
}

/** The source that `--package` names. Throws InvalidFileError, which never repeats a URL. */
export function packageSourceOf(given: string): PackageSource {
  const refuse = (message: string): never => refuseFile("--package", message);
  if (/^(github|gitlab|bitbucket):[\w./-]+(#\S+)?$/.test(given)) return { dependency: given, files: {} };
  const [, scheme, account] = /^([a-z+]+):\/\/(?:([^/]*)@)?\S+$/.exec(given) ?? [];
  if (scheme === undefined && /\.(tgz|tar\.gz)$/i.test(given)) return tarballAt(given.replace(/^file:/, ""));
  if (scheme === undefined || !["git+https", "git+ssh", "git+file"].includes(scheme)) {
    return refuse("Give the path of a .tgz file, or a URL that starts with git+https:// or git+ssh://.");
  }
  if (given.includes("?") || (account !== undefined && (scheme !== "git+ssh" || account.includes(":")))) {
    return refuse("This URL may hold a password or a token, which package.json would keep. Leave that to git.");
  }
  return { dependency: given, files: {} };
}
