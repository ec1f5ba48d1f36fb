import { createAddons } from "../../src/addons";
import { addonContext, registerAddons } from "./support";

export const addons = (patch = {}) => registerAddons((opts) => createAddons("demo", addonContext(patch), opts));

export const web = {
  account: "WebApp01$",
  domain: "Corp.Example",
  netbiosName: "CORP",
  guid: "244818ae-87ac-4fcd-92ec-e79e5252348a",
  sid: "S-1-5-21-2126449477-2524075714-3094792973",
  serviceAccounts: ["billing/web"],
};
export const withGmsa = { addons: { gmsa: { enabled: true, credentialSpecs: { web } } } };
