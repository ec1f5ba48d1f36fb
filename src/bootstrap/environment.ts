import type { NodePlan } from "../plan/types";
import type { Account, NodeContext } from "./types";

/** Percent-encodes every character that is special to a shell, a unit file or a URL parser. */
const encoded = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

export const withAccount = (url: string, { username, password }: Account) =>
  url.replace("//", `//${encoded(username)}:${encoded(password)}@`);

/** `NAME=value` lines for the setup's downloads, containerd and the kubelet. Empty without a proxy. */
export function environmentOf(node: NodePlan, { facts, accounts }: NodeContext): string {
  const planned = node.services.find(({ name }) => name === "containerd")?.environment ?? {};
  const lines = Object.entries(planned).map(([name, value]) => {
    if (name === "NO_PROXY") return `${name}=${[...new Set([...value.split(","), facts.apiHost])].join(",")}\n`;
    return `${name}=${accounts?.proxy ? withAccount(value, accounts.proxy) : value}\n`;
  });
  return lines.join("");
}
