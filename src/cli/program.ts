// Runs a Pulumi program in a child process, to learn what it gives its components.
import { spawnSync } from "node:child_process";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { ANSWER_DESCRIPTOR, type Answer, type Component, type Failure, type Request } from "./program-messages";
import { type Project, readProject, shown } from "./program-project";
import { readStack, type StackOptions } from "./program-stack";

export interface ProgramRun {
  /** In the order that the program made them. */
  readonly components: readonly Component[];
  /** Where this run may differ from a deployment. */
  readonly notes: readonly string[];
  readonly failure?: Failure;
}

const SHOWN_OUTPUT = 1000;

/** Enough to check a cloud SDK's types on a slow machine. */
const LIMIT_SECONDS = 300;

const STOPPED_EARLY =
  "The program did not reach its end, as when it awaits a resource's output. What it would make after that was not checked.";

export const AVOID_PLACEHOLDER =
  "To supply a value, add --config KEY=VALUE. For a lookup or another stack's output, the program must try that key first, as in `config.get(KEY) ?? await lookup()`.";

const oneLine = (text: string): string => stripVTControlCharacters(text).replace(/\s+/g, " ").trim();

/** Split as a shell would split them, but for backslashes. */
const wordsOf = (text: string): string[] =>
  (text.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));

function start({ file, folder, settings }: Project, request: Request, seconds: number) {
  const { typescript, tsconfig, nodeargs } = settings.runtime.options;
  // Checking a cloud SDK's types takes far longer than the run, and the arguments get a stricter check anyway.
  const transpileOnly = process.env.PULUMI_NODEJS_TRANSPILE_ONLY ?? "true";
  const env = {
    // Pulumi's setting does not reach the loader of ES modules.
    TS_NODE_TRANSPILE_ONLY: transpileOnly,
    // Without a tsconfig.json, that loader would then refuse its own default for moduleResolution.
    TS_NODE_IGNORE_DIAGNOSTICS: "5109",
    ...process.env,
    PULUMI_NODEJS_TRANSPILE_ONLY: transpileOnly,
    PULUMI_NODEJS_TYPESCRIPT: String(typescript),
    PULUMI_NODEJS_TSCONFIG_PATH: tsconfig,
    PULUMI_NODEJS_ROOT_DIRECTORY: path.dirname(file),
    // Under `pulumi up`, as in a hook, these would lead to the real engine.
    PULUMI_NODEJS_ENGINE: undefined,
    PULUMI_NODEJS_MONITOR: undefined,
  };
  return spawnSync(process.execPath, [...wordsOf(nodeargs), path.join(__dirname, "program-child.js")], {
    cwd: folder,
    env,
    input: JSON.stringify(request),
    stdio: ["pipe", "ignore", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: Infinity,
    timeout: seconds * 1000,
    // The program may ignore a gentler signal.
    killSignal: "SIGKILL",
  });
}

function failureOf(
  { failure, exitCode }: Answer,
  child: ReturnType<typeof start>,
  seconds: number,
): Failure | undefined {
  if (failure) {
    const problems = failure.problems.map((problem) => ({ ...problem, message: oneLine(problem.message) }));
    return { file: failure.file && shown(failure.file), problems };
  }
  if (exitCode === 0) return undefined;
  if (child.error && "code" in child.error && child.error.code === "ETIMEDOUT") {
    const message = `The program was stopped after ${seconds} s. No \`apply\` of a resource runs here, so close each timer, server and connection without one.`;
    return { problems: [{ path: [], message }] };
  }
  const ending = child.signal ?? `exit code ${exitCode ?? child.status ?? "unknown"}`;
  // Pulumi's SDK adds a page about the outputs that were never resolved.
  const [printed = ""] = child.stderr.split("The Pulumi runtime detected that");
  const said = oneLine(printed).slice(-SHOWN_OUTPUT);
  return { problems: [{ path: [], message: `The program ended with ${ending}. ${said}`.trimEnd() }] };
}

export function runProgram(target: string, options: StackOptions, seconds = LIMIT_SECONDS): ProgramRun {
  const project = readProject(target);
  const { notes, ...stack } = readStack(project, options);
  const child = start(project, { ...stack, project: project.settings.name, entry: project.entry }, seconds);
  if (!child.pid && child.error) throw child.error;
  const text = child.output[ANSWER_DESCRIPTOR];
  const answer: Answer = text ? (JSON.parse(text) as Answer) : { components: [], withheld: [] };
  const ofWithheld = answer.withheld.map(
    (what) => `The program got a placeholder for ${what}. What it decided from that value may differ in a deployment.`,
  );
  const failure = failureOf(answer, child, seconds);
  const ofEnd = failure || answer.reachedEnd ? [] : [STOPPED_EARLY];
  const ofFailure = failure && ofWithheld.length > 0 ? [AVOID_PLACEHOLDER] : [];
  return { components: answer.components, notes: [...notes, ...ofWithheld, ...ofEnd, ...ofFailure], failure };
}
