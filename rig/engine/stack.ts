import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { EngineEvent } from "@pulumi/pulumi/automation";
import type { Props } from "../providers/provider";
import { installPlugins, type PluginOptions, type Plugins } from "./plugins";

export const checkout = path.resolve(__dirname, "../..");

export interface StackOptions extends PluginOptions {
  /** Lets Node processes connect beyond loopback, as nodes in network namespaces need. */
  beyondLoopback?: boolean;
  /** Checks the program's types, as Pulumi does by default. That adds seconds to each command. */
  typeCheck?: boolean;
  /** Kills a command that takes longer, so that its text shows where it stood. */
  timeoutSeconds?: number;
  /** Receives the text of `up`, `preview`, `refresh` and `destroy` as it comes. */
  onOutput?: (text: string) => void;
}

export interface Result {
  code: number;
  stdout: string;
  /** Standard output and standard error. */
  text: string;
}

export interface Operation extends Result {
  /** With the messages that only `--debug` shows. */
  events: EngineEvent[];
  /** The steps that changed a resource, or would. */
  changes: { op: string; type: string; name: string }[];
}

/** A stack of the real engine in a temporary project, with its own file backend, home and plugins. */
export class Stack {
  readonly project: string;
  readonly #closed = new AbortController();
  #running?: ChildProcess;

  private constructor(
    readonly folder: string,
    readonly plugins: Plugins,
    private readonly options: StackOptions,
  ) {
    this.project = path.join(folder, "project");
  }

  /** `files` are the project's, Pulumi.yaml among them. It has the built checkout and its libraries installed. */
  static async create(files: Record<string, string>, options: StackOptions): Promise<Stack> {
    const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "hybrid-k8s-")));
    for (const name of ["state", "project/node_modules"]) {
      fs.mkdirSync(path.join(folder, name), { recursive: true });
    }
    const plugins = await installPlugins(path.join(folder, "home"), options);
    const stack = new Stack(folder, plugins, options);
    try {
      stack.link("node_modules/pulumi-hybrid-k8s", checkout);
      stack.link("node_modules/@pulumi", path.join(checkout, "node_modules/@pulumi"));
      for (const [name, text] of Object.entries({ "package.json": "{}", ...files })) stack.write(name, text);
      await stack.mustRun("stack", "init", "dev");
      return stack;
    } catch (error) {
      stack.close();
      throw error;
    }
  }

  write(name: string, text: string): void {
    const file = path.join(this.project, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }

  link(name: string, target: string): void {
    fs.symlinkSync(target, path.join(this.project, name));
  }

  async setConfig(key: string, value: string, { secret = false } = {}): Promise<void> {
    await this.mustRun("config", "set", secret ? "--secret" : "--plaintext", key, "--", value);
  }

  up = (...args: string[]) => this.operate("up", "--yes", "--skip-preview", ...args);
  preview = (...args: string[]) => this.operate("preview", ...args);
  refresh = (...args: string[]) => this.operate("refresh", "--yes", "--skip-preview", ...args);
  destroy = (...args: string[]) => this.operate("destroy", "--yes", "--skip-preview", ...args);

  /** The state as it is stored, with its secrets encrypted unless `--show-secrets` is given. */
  export = async (...args: string[]): Promise<Props> => JSON.parse(await this.mustRun("stack", "export", ...args));
  outputs = async (): Promise<Props> => JSON.parse(await this.mustRun("stack", "output", "--json", "--show-secrets"));

  async describe(): Promise<string> {
    const { real, standIns } = this.plugins;
    const version = (await this.mustRun("version")).trim();
    return `Real: Pulumi ${version}, ${real.join(", ")}. Stand-ins: ${standIns.join(", ")}.`;
  }

  /** Ends the running command without warning, as a CI job's time limit would. */
  kill(): void {
    this.#running?.kill("SIGKILL");
  }

  /** Ends a command that is still running, and removes everything. */
  close(): void {
    this.#closed.abort();
    this.plugins.close();
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  async run(args: string[], onOutput?: (text: string) => void): Promise<Result> {
    const child = spawn(this.options.cli, ["--non-interactive", "--color=never", ...args], {
      cwd: this.project,
      env: this.environment(),
      stdio: ["ignore", "pipe", "pipe"],
      signal: this.#closed.signal,
      timeout: (this.options.timeoutSeconds ?? 0) * 1000,
      killSignal: "SIGKILL",
    });
    this.#running = child;
    const result = { stdout: "", text: "" };
    child.stdout.setEncoding("utf8").on("data", (text: string) => (result.stdout += text));
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        result.text += text;
        onOutput?.(text);
      });
    }
    const [code] = await once(child, "close");
    return { ...result, code: code ?? 1 };
  }

  private async mustRun(...args: string[]): Promise<string> {
    const { code, stdout, text } = await this.run(args);
    if (code !== 0) throw new Error(`pulumi ${args.slice(0, 2).join(" ")} failed:\n${text}`);
    return stdout;
  }

  private async operate(...args: string[]): Promise<Operation> {
    const log = path.join(this.folder, "events.jsonl");
    fs.writeFileSync(log, "");
    const result = await this.run([...args, "--event-log", log], this.options.onOutput);
    const lines = fs.readFileSync(log, "utf8").split("\n").filter(Boolean);
    const events = lines.map((line): EngineEvent => JSON.parse(line));
    const changes = events
      .flatMap((event) => event.resourcePreEvent?.metadata ?? [])
      .filter(({ op }) => op !== "same" && op !== "read")
      .map(({ op, type, urn }) => ({ op, type, name: urn.split("::").at(-1)! }));
    return { ...result, events, changes };
  }

  /** Built from nothing, so that none of the user's credentials, proxies or backends can take part. */
  environment(): NodeJS.ProcessEnv {
    const guard = `--require ${JSON.stringify(path.join(__dirname, "loopback-only.cjs"))}`;
    return {
      PATH: [path.dirname(process.execPath), "/usr/bin", "/bin"].join(path.delimiter),
      HOME: this.folder,
      USER: os.userInfo().username,
      TMPDIR: os.tmpdir(),
      NODE_OPTIONS: this.options.beyondLoopback ? "" : guard,
      PULUMI_HOME: path.join(this.folder, "home"),
      // The backend rewrites its files of metadata in place, so a kill could leave one empty and the state unreadable.
      PULUMI_BACKEND_URL: `${pathToFileURL(path.join(this.folder, "state")).href}?metadata=skip`,
      PULUMI_CONFIG_PASSPHRASE: "stand-in",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      // A real cloud provider on PATH must never take a stand-in's place.
      PULUMI_IGNORE_AMBIENT_PLUGINS: "true",
      PULUMI_NODEJS_TRANSPILE_ONLY: String(!this.options.typeCheck),
      // Makes --event-log available.
      PULUMI_DEBUG_COMMANDS: "true",
    };
  }
}
