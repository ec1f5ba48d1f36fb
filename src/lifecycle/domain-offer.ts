// Gives a joining node the account with which it joins its domain. The node's side is in windows/domain/domain-offer.ps1.
import type { Account } from "../bootstrap/types";
import type { DomainPlan } from "../plan/domain";
import { digestOf } from "../support/digest";
import { mapValues } from "../support/values";
import type { Context } from "./context";
import type { AccountTrial } from "./run";

/**
 * A pool that tried a wrong password all at once would lock the account out, so one node tries it for all. An offer holds
 * no account until its node has asked for it, and either it is that one node or the domain has accepted the password.
 */
export class DomainOffer {
  /** A node tries each offer once. */
  readonly #id: string;
  readonly #trial: AccountTrial;
  /** How many failures the node had reported when it got the account. */
  #givenAfter?: number;

  constructor(
    { memory, randomId }: Pick<Context, "memory" | "randomId">,
    private readonly domain: DomainPlan,
    private readonly account: Account,
    private readonly providerId?: string,
  ) {
    this.#id = randomId();
    this.#trial = memory.trialOf(domain.name, account);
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
