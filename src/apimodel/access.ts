// Sign-in with Entra ID.
import { AzureCloud } from "../platforms/azure/description/args";
import type { Json, JsonObject } from "../support/values";
import { type Apimodel, compact } from "./draft";

const signInHosts = new Map<Json | undefined, string>([
  [AzureCloud.China, "login.partner.microsoftonline.cn"],
  [AzureCloud.UsGovernment, "login.microsoftonline.us"],
]);

/** aks-engine took access tokens for a server application, from a plugin that kubectl no longer has. */
export function importAccess({ properties }: Apimodel, cloud: Json | undefined): JsonObject {
  const profile = properties.at("aadProfile");
  if (!profile.isSet) return {};
  const [tenant, clientId, admins] = ["tenantID", "clientAppID", "adminGroupID"].map((name) => profile.at(name).text());
  if (tenant === undefined || clientId === undefined) {
    profile.note("decide", "This is left out, because tenantID or clientAppID is blank. Fill in access.oidc.");
    return {};
  }
  const server = profile.at("serverAppID");
  if (server.isSet)
    server.note("change", "This is left out. The API server now takes the client application's own ID tokens.");
  profile.noteBeside(
    "decide",
    "This becomes access.oidc. Give the client application the redirect URI http://localhost and a groups claim. " +
      "In bindings of your own, users and groups are now named oidc:OBJECT_ID.",
  );
  const issuerUrl = `https://${signInHosts.get(cloud) ?? "login.microsoftonline.com"}/${tenant.toLowerCase()}/v2.0`;
  return compact({
    oidc: { issuerUrl, clientId, usernameClaim: "oid", extraScopes: ["profile", "offline_access"] },
    bindings: admins === undefined ? undefined : { admins: { groups: [admins], role: "cluster-admin" } },
  });
}
