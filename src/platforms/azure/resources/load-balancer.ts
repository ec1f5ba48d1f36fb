import { LoadBalancer } from "@pulumi/azure-native/network/loadBalancer";
import * as pulumi from "@pulumi/pulumi";
import { API_PORT } from "../../../bootstrap/types";
import { irreplaceable } from "../../../cluster/keys";
import { ApiAccess } from "../description/args";
import { createPublicAddress, type Network, required } from "./network";
import type { Scope } from "./scope";

export interface ApiBalancer {
  readonly address: pulumi.Output<string>;
  readonly backendPoolId: pulumi.Output<string>;
}

export function createApiBalancer(scope: Scope, access: ApiAccess, { subnetId }: Network): ApiBalancer {
  const loadBalancerName = `${scope.cluster}-api`;
  const publicAddress =
    access === ApiAccess.Public ? createPublicAddress(scope, "api", irreplaceable(scope.early)) : undefined;
  const frontend = publicAddress
    ? { publicIPAddress: { id: publicAddress.id } }
    : { subnet: { id: subnetId }, privateIPAllocationMethod: "Dynamic" };
  const rule = {
    name: "api",
    protocol: "Tcp",
    frontendPort: API_PORT,
    backendPort: API_PORT,
    frontendIPConfiguration: { id: "$self/frontendIPConfigurations/api" },
    backendAddressPool: { id: "$self/backendAddressPools/masters" },
    probe: { id: "$self/probes/readyz" },
    // A watch can be idle for minutes. If the balancer drops one anyway, the reset tells its client to reconnect.
    idleTimeoutInMinutes: 30,
    enableTcpReset: true,
    ...(publicAddress ? { disableOutboundSnat: true } : {}),
  };
  const balancer = new LoadBalancer(
    `${scope.name}-api`,
    {
      ...scope.placed,
      loadBalancerName,
      sku: { name: "Standard" },
      frontendIPConfigurations: [{ name: "api", ...frontend }],
      backendAddressPools: [{ name: "masters" }],
      probes: [
        {
          name: "readyz",
          protocol: "Https",
          port: API_PORT,
          requestPath: "/readyz",
          intervalInSeconds: 5,
          probeThreshold: 2,
        },
      ],
      loadBalancingRules: [rule],
    },
    // A private API's address belongs to the balancer, so the balancer must never be replaced.
    publicAddress ? scope.opts : irreplaceable(scope.early),
  );
  const privateAddress = () => balancer.frontendIPConfigurations.apply((frontends) => frontends?.[0]?.privateIPAddress);
  return {
    address: publicAddress?.address ?? required(privateAddress(), `the address of ${loadBalancerName}`),
    backendPoolId: pulumi.interpolate`${balancer.id}/backendAddressPools/masters`,
  };
}
