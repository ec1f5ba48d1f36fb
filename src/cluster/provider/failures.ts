// How a failure reaches the user.
import { forDisplay } from "../../kube/progress";
import { messageOf } from "../../support/text";

/** Says how to go on, unless the message does. Pulumi prints the stack trace of some failures, which would only hide it. */
export function forUser(error: unknown): Error {
  const said = messageOf(error).split(/\r?\n/).map(forDisplay).join("\n");
  const advice = " Run the command again once that is fixed, or run `pulumi up` with the earlier description.";
  const failure = new Error(said.includes("`pulumi ") ? said : said.replace(/\.?$/, ".") + advice);
  return Object.assign(failure, { stack: "" });
}

export const advised = <T>(work: Promise<T>): Promise<T> =>
  work.catch((error: unknown) => {
    throw forUser(error);
  });
