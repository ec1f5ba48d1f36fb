// What a program threw, as a place, a cause and a fix.
import path from "node:path";
import { fileURLToPath } from "node:url";
import { UNKNOWN } from "../description/file/export";
import type { FileProblem } from "../description/file/problems";
import type { Failure } from "./program-messages";

/** Node's errors for a program that it cannot load. The first that matches applies. */
const fixes: readonly (readonly [RegExp, string])[] = [
  [
    /^Unknown file extension "\.[cm]?ts"/,
    'TypeScript as an ES module needs a loader. Run `npm install ts-node@10 typescript@5`, or remove "type": "module" from package.json.',
  ],
  [/valid "main" entry/, "If the program is compiled, build it first."],
  [/^Cannot find (module|package) /, "Run `npm install` in the project, or correct the import."],
];

/** The innermost frame in the user's own code. The stack of a syntax error starts with its place instead. */
function placeOf({ stack = "" }: Error): { file: string; line: number } | undefined {
  const places = [
    ...stack.matchAll(/^(.+):(\d+)\n/g),
    ...stack.matchAll(/^\s+at (?:.*? \(|async )?(.+):(\d+):\d+\)?$/gm),
  ];
  const frames = places.map(([, file = "", line]) => ({
    file: file.startsWith("file:") ? fileURLToPath(file) : file,
    line: Number(line),
  }));
  const isLibrary = (file: string) => file.includes("node_modules") || file.startsWith(path.dirname(__dirname));
  return frames.find(({ file }) => path.isAbsolute(file) && !isLibrary(file));
}

function explain(error: Error): string {
  if (error.message.startsWith("Missing required configuration") && "key" in error) {
    const key = String(error.key);
    const [flag, value] = "secret" in error && error.secret ? ["--secret ", UNKNOWN] : ["", "VALUE"];
    return `The program needs the config ${key}, which is not set. Run \`pulumi config set ${flag}${key}\`, or add --config "${key}=${value}".`;
  }
  const cause = error.message.replace(/\nRequire stack:.*/s, "");
  const fix = fixes.find(([pattern]) => pattern.test(cause))?.[1];
  return `The program failed: ${cause}${fix === undefined ? "" : `. ${fix}`}`;
}

function explainValue(thrown: unknown): string {
  // All that is left of ts-node's error once it has crossed from the thread that loads ES modules.
  if (typeof thrown === "object" && thrown !== null && Object.getPrototypeOf(thrown) === null)
    return "The program failed with an error that has no text, as when an ES module does not compile. Run `npx tsc --noEmit` to see why.";
  return `The program failed: ${String(thrown)}`;
}

export function failureOf(thrown: unknown): Failure {
  if (!(thrown instanceof Error)) return { problems: [{ path: [], message: explainValue(thrown) }] };
  // The program may use another copy of this package, with classes of its own.
  if (thrown.cause instanceof Error && thrown.cause.name === "InvalidFileError") {
    const { file, problems } = thrown.cause as Error & { file: string; problems: FileProblem[] };
    return { file: path.resolve(file), problems };
  }
  const place = placeOf(thrown);
  return { file: place?.file, problems: [{ path: [], line: place?.line, message: explain(thrown) }] };
}
