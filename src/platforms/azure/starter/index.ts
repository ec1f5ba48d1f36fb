import path from "node:path";
import type { Starter } from "../../../description/starter";
import { isRecord, type Values } from "../../../support/values";
import { ApiAccess } from "../description/args";

const blockOf = ({ azure }: Values): Values => (isRecord(azure) ? azure : {});
const hasPublicApi = (description: Values): boolean => blockOf(description).apiAccess !== ApiAccess.Private;
/** Only an apimodel gives a new project a subnet of its own. */
const hasOwnSubnet = (description: Values): boolean => blockOf(description).subnetId !== undefined;

export const starter: Starter = {
  file: path.join(__dirname, "cluster.yaml"),
  questions: [
    { option: "location", value: "region", text: "Azure region, such as westeurope", path: ["azure", "location"] },
    {
      option: "api-allowed-cidr",
      value: "ranges",
      text: "Public addresses or CIDR ranges that may reach the API, including the one that runs Pulumi",
      path: ["azure", "apiAllowedCidrs"],
      list: true,
      when: hasPublicApi,
    },
    {
      option: "node-cidr",
      value: "range",
      text: "CIDR range of the nodes' subnet",
      path: ["network", "nodeCidr"],
      when: hasOwnSubnet,
    },
    {
      option: "outbound-address",
      value: "address",
      text: "Public address from which the apimodel's subnet reaches the internet",
      path: ["azure", "outboundAddress"],
      when: (description) => hasOwnSubnet(description) && hasPublicApi(description),
    },
  ],
  signIn: ["az login"],
  reminders: ["The account that runs Pulumi needs the rights that docs/azure.md lists."],
  outputs: ["resourceGroupName", "subnetId", "applicationSecurityGroupId", "networkSecurityGroupId", "agentIdentityId"],
  optionalOutputs: ["issuerUrl", "issuerDocuments"],
};
