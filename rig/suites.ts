// Which command runs which test file. A file's folder or name decides, so there is no list to keep.
import fs from "node:fs";
import path from "node:path";

const checkout = path.resolve(__dirname, "..");

const inFolder =
  (...folders: string[]) =>
  (file: string) =>
    folders.some((folder) => file.startsWith(`test/${folder}/`));

const namedCommands = {
  "test:programs": (file: string) => file.endsWith(".programs.test.ts"),
  "test:engine": inFolder("engine", "cloud"),
  "test:replay": inFolder("replay"),
  "test:lab": inFolder("lab"),
  "test:package": inFolder("package"),
  "test:azure-controller": inFolder("azure-controller"),
};

/** By the name of their script in package.json. `npm test` takes every file that no other command does. */
export const commands = {
  test: (file: string) => !Object.values(namedCommands).some((takes) => takes(file)),
  ...namedCommands,
};

export type Command = keyof typeof commands;

export const filesOf = (command: Command): string[] =>
  fs
    .readdirSync(path.join(checkout, "test"), { recursive: true, encoding: "utf8" })
    .map((name) => `test/${name.replaceAll(path.sep, "/")}`)
    .filter((file) => file.endsWith(".test.ts") && commands[command](file))
    .sort();

const optionsWithText = ["--ignore", "--exclude", "--grep", "-g", "--fgrep", "-f", "--require", "-r"];

const isPath = (word: string) => !word.startsWith("-") && (word.endsWith(".test.ts") || fs.existsSync(word));

/** A command's arguments for mocha. Files or folders among those `given` take the place of the command's own. */
export function mochaArguments(command: Command, given: readonly string[]): string[] {
  const namesFiles = given.some((word, at) => isPath(word) && !optionsWithText.includes(given[at - 1] ?? ""));
  return namesFiles ? [...given] : [...filesOf(command), ...given];
}
