// The service's one session at vCenter. It is reused, because vCenter limits the number of sessions.
import type { Clock } from "../../../kube/clock";
import { parseJson, Refusal } from "./refusal";
import type { VCenterSettings } from "./settings";
import type { Transport } from "./transport";

/**
 * vCenter locks an account after 5 wrong passwords in 3 minutes, and hardened ones after fewer in 15. That would stop the
 * drivers too, if the account is theirs. New settings restart the service, so a corrected password does not wait.
 */
const LOCKOUT_MINUTES = 16;

const adviceFor: Readonly<Record<number, string>> = {
  401: `Correct vsphere.standbyAccount. If that is not set, correct vsphere.driverAccount, or else vsphere.username and password. So that the account is not locked, the next try is ${LOCKOUT_MINUTES} minutes after this one.`,
  404: "The standby service needs vCenter 7.0 Update 2 or later.",
};

export class Session {
  /** Calls that are made at the same time share one login. */
  #token?: Promise<string>;
  #current?: string;
  #refused?: { readonly error: Error; readonly until: number };

  constructor(
    private readonly transport: Transport,
    private readonly account: Pick<VCenterSettings, "username" | "password">,
    private readonly clock: Clock,
  ) {}

  token(): Promise<string> {
    return (this.#token ??= this.#logIn().catch((error: unknown) => {
      this.#token = undefined;
      throw error;
    }));
  }

  /** Forgets a token that vCenter no longer knows, unless another call has replaced it already. */
  expire(token: string): void {
    if (this.#current === token) this.#token = this.#current = undefined;
  }

  async #logIn(): Promise<string> {
    if (this.#refused && this.clock.now() < this.#refused.until) throw this.#refused.error;
    const { username, password } = this.account;
    const headers = { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}` };
    const answer = await this.transport("/api/session", { method: "POST", headers, seconds: 60 });
    if (answer.status >= 300) {
      // Its messages may name the account, which can be a secret.
      const error = new Refusal("log the service in", { ...answer, body: "" }, adviceFor[answer.status]);
      if (answer.status === 401) this.#refused = { error, until: this.clock.now() + LOCKOUT_MINUTES * 60_000 };
      throw error;
    }
    const token = parseJson(answer.body);
    if (typeof token !== "string")
      throw new Error("The answer to the login holds no session. Check vsphere.server and vsphere.port.");
    return (this.#current = token);
  }
}
