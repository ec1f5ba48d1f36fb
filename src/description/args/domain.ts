import type { Input } from "@pulumi/pulumi";

export interface DomainArgs {
  /** The domain's DNS name, such as `corp.example`. Changing it replaces the pool's VMs. */
  name: string;
  /**
   * Where new computer accounts go, such as `OU=Kubernetes,DC=corp,DC=example`. An account that exists stays where it is.
   * @default the domain's container for computers
   */
  organizationalUnit?: string;
  /**
   * DNS servers that know the domain. They take the place of the node's own.
   * @default those that the node has already
   */
  dnsServers?: string[];
  /** The account that joins computers to the domain, as `user@domain` or `DOMAIN\user`. */
  username: Input<string>;
  /** Its password. Secret. */
  password: Input<string>;
}
