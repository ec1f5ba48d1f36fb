// The snapshots' folder in either kind of store. It retries temporary failures, and explains permanent ones.
import { setTimeout as sleep } from "node:timers/promises";
import type { Environment } from "../support/http";
import { messageOf } from "../support/text";
import { containerObjects } from "./blob";
import { ContentError } from "./crypt";
import { getter } from "./get";
import { type Body, type Objects, Refusal, type StoredObject } from "./objects";
import { bucketObjects } from "./s3";
import type { StoreLocation } from "./store";

const PAUSES_MS = [250, 1000];
const passingStatuses = [408, 429, 500, 502, 503, 504];

const isAboutCertificate = (error: unknown) => /certificate/i.test(messageOf(error));

const mayPass = (error: unknown) =>
  error instanceof Refusal ? passingStatuses.includes(error.status) : !isAboutCertificate(error);

function objectsAt(location: StoreLocation, environment: Environment): Objects {
  const get = getter(location.trustedCertificates, environment);
  if (location.kind === "s3") return bucketObjects(location, get);
  if ("token" in location.signIn) return containerObjects(location, location.signIn.token, get);
  const cause = location.signIn.failure.replace(/\.?\s*$/, ".");
  throw new Error(`There is no token for ${location.endpoint}: ${cause} Sign in again, for example with \`az login\`.`);
}

export class Folder {
  readonly #objects: Objects;
  readonly #prefix: string;
  /** Names it in a sentence. */
  readonly title: string;

  constructor(location: StoreLocation, environment: Environment) {
    this.#objects = objectsAt(location, environment);
    this.#prefix = location.folder === "" ? "" : `${location.folder}/`;
    this.title = `${location.folder === "" ? "" : `the folder ${location.folder} of `}${this.#objects.title}`;
  }

  /** Undefined if there is no such file. `use` may be called anew when the transfer breaks off. */
  read<T>(file: string, use: (body: Body) => Promise<T>): Promise<T | undefined> {
    return this.#ask(async () => {
      try {
        return await use(await this.#objects.read(this.#prefix + file));
      } catch (error) {
        if (error instanceof Refusal && error.reason === this.#objects.absence) return undefined;
        throw error;
      }
    });
  }

  /** Keys are given without the folder. */
  async list(): Promise<StoredObject[]> {
    const found = await this.#ask(() => this.#objects.list(this.#prefix));
    return found.map(({ key, bytes }) => ({ key: key.slice(this.#prefix.length), bytes }));
  }

  async #ask<T>(question: () => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await question();
      } catch (error) {
        if (error instanceof ContentError) throw error;
        const pause = mayPass(error) ? PAUSES_MS[attempt] : undefined;
        if (pause === undefined)
          throw new Error(`Cannot read ${this.title}: ${messageOf(error)}. ${this.#advise(error)}`, { cause: error });
        await sleep(pause);
      }
    }
  }

  #advise(error: unknown): string {
    if (isAboutCertificate(error)) return "Check its address, and that trustedCertificates has its authority.";
    if (error instanceof Refusal && error.status === 407) return "Check the account in HTTPS_PROXY.";
    if (error instanceof Refusal && !mayPass(error)) return this.#objects.advise(error);
    return "Check that the store runs and that this machine reaches it, through HTTPS_PROXY if need be. Then try again.";
  }
}
