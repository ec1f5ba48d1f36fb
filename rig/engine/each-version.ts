// `npm run test:engine [-- [--pulumi=VERSION] MOCHA ARGUMENTS]`. Runs the engine's tests on each Pulumi CLI in turn.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { lt } from "semver";
import { mochaArguments } from "../suites";
import { findTool, pulumiVersions } from "../tools";

const option = "--pulumi=";

/** A version is given by its number, or as `oldest` or `newest`. */
const versionOf = (word: string) => new Map(Object.entries(pulumiVersions)).get(word) ?? word;

async function main(given: string[]): Promise<number> {
  const chosen = given.filter((word) => word.startsWith(option)).map((word) => versionOf(word.slice(option.length)));
  const rest = given.filter((word) => !word.startsWith(option));
  const outcomes = new Map<string, boolean>();
  for (const version of chosen.length > 0 ? chosen : Object.values(pulumiVersions)) {
    // The tests take Pulumi from PATH, and would pass over one that is too old.
    if (lt(version, pulumiVersions.oldest))
      throw new Error(`The package needs Pulumi ${pulumiVersions.oldest} or later.`);
    const PATH = path.dirname(await findTool(`pulumi@${version}`)) + path.delimiter + process.env.PATH;
    console.log(`\n== Pulumi ${version}`);
    const mocha = [require.resolve("mocha/bin/mocha.js"), ...mochaArguments("test:engine", rest)];
    const { status } = spawnSync(process.execPath, mocha, { stdio: "inherit", env: { ...process.env, PATH } });
    outcomes.set(version, status === 0);
  }
  for (const [version, passed] of outcomes) console.log(`Pulumi ${version}: ${passed ? "passed" : "FAILED"}`);
  return [...outcomes.values()].every(Boolean) ? 0 : 1;
}

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (error: Error) => {
    console.error(error.message);
    process.exitCode = 1;
  },
);
