// Gives a joining node the account with which it joins its domain. The node's side is in windows/domain/domain-offer.ps1.
import { randomBytes } from "node:crypto";
import type { Account } from "../bootstrap/types";
import type { DomainPlan } from "../plan/domain";
import { digestOf } from "../support/digest";
import { mapValues } from "../support/values";

/** What this run knows of one account and password. */
interface Trial {
  /** The offer whose node is trying it. */
  holder?: DomainOffer;
  accepted?: boolean;
  refusal?: string;
}

/** A pool that tried a wrong password all at once would lock the account out, so one node tries it for all. */
const trials = new Map<string, Trial>();

export class DomainOffer {
  /** A node tries each offer once. */
  readonly #id = randomBytes(6).toString("hex");
  readonly #trial: Trial;
  /** How many failures the node had reported when it got the account. */
  #givenAfter?: number;

  constructor(
    private readonly domain: DomainPlan,
    private readonly account: Account,
    private readonly providerId?: string,
  ) {
    const key = JSON.stringify([domain.name, account.username, account.password]);
    this.#trial = trials.get(key) ?? {};
    trials.set(key, this.#trial);
  }

  /** Further keys of the node's setup Secret, in base64. */
  get data(): Record<string, string> {
    const { username, password } = this.account;
    const qualified = /[@\\]/.test(username) ? username : `${username}@${this.domain.name}`;
    const texts = {
      "domain-id": this.#id,
      "domain-settings": digestOf(this.domain),
      ...(this.providerId === undefined ? {} : { "domain-provider": this.providerId }),
      ...(this.#givenAfter === undefined ? {} : { "domain-username": qualified, "domain-password": password }),
    };
    return mapValues<string, string>(texts, (text) => Buffer.from(text).toString("base64"));
  }

  /** The domain's refusal of the account, to this node or another. */
  get refusal(): string | undefined {
    return this.#trial.refusal;
  }

  /** Takes in what the node has said. Gives whether `data` has changed. */
  follow(node: string, progress: readonly string[], failures: readonly string[]): boolean {
    const trial = this.#trial;
    if (this.#givenAfter !== undefined) {
      const refusal = failures.slice(this.#givenAfter).find((line) => line.startsWith("FAILED DomainLoginFailed"));
      if (refusal !== undefined) trial.refusal ??= `${node} reports: ${refusal}`;
      if (progress.includes(`accepted ${this.#id}`)) trial.accepted = true;
      return false;
    }
    if (trial.refusal !== undefined || !progress.includes(`ready ${this.#id}`)) return false;
    if (!trial.accepted && (trial.holder ??= this) !== this) return false;
    this.#givenAfter = failures.length;
    return true;
  }

  /** Lets another node try. */
  close(): void {
    if (this.#trial.holder === this) delete this.#trial.holder;
  }
}
