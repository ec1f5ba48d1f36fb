// Arguments that say how nodes reach what is outside the cluster.
import type { Input } from "@pulumi/pulumi";

export interface ProxyArgs {
  /** The proxy for `http://` addresses, such as `http://proxy.corp.example:3128`. */
  http?: string;
  /**
   * The proxy for `https://` addresses. The proxy's own URL must start with `http://`.
   * @default the value of `http`
   */
  https?: string;
  /**
   * Hosts, `.suffixes`, addresses and ranges that are reached directly. The cluster's own are added.
   * @default none
   */
  noProxy?: string[];
  /** The account for the proxy's Basic authentication. Comes with `password`. */
  username?: Input<string>;
  /** Its password. Secret. */
  password?: Input<string>;
}

export interface RegistryArgs {
  /** The account that pulls images. */
  username: Input<string>;
  /** Its password or access token. Secret. */
  password: Input<string>;
}

export interface MirrorArgs {
  /** A base URL. Programs and charts at `https://HOST/PATH` are fetched from `BASE/HOST/PATH`. */
  files?: string;
  /**
   * A registry, with an optional path. The image `HOST/NAME` is pulled from `REGISTRY/HOST/NAME`. Its account goes in
   * `registries`.
   */
  images?: string;
}
