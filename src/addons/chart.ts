import { Release } from "@pulumi/kubernetes/helm/v3/release";
import type * as pulumi from "@pulumi/pulumi";
import type { ChartSource } from "../plan/charts";
import type { Values } from "../support/values";

/** One Helm release, as plain data. */
export interface Chart extends ChartSource {
  readonly release: string;
  readonly namespace: string;
  readonly values: Values;
  /** A chart with no pods, only CustomResourceDefinitions. */
  readonly definitionsOnly?: boolean;
}

export function installChart(name: string, chart: Chart, opts: pulumi.CustomResourceOptions): Release {
  return new Release(
    `${name}-${chart.release}`,
    {
      name: chart.release,
      namespace: chart.namespace,
      createNamespace: chart.namespace !== "kube-system",
      ...(chart.mirrorUrl === undefined ? { repositoryOpts: { repo: chart.repository } } : {}),
      chart: chart.mirrorUrl ?? chart.chart,
      version: chart.version,
      values: chart.values,
      maxHistory: 5,
      // CRDs must be served before objects of their kinds are sent, and an older chart may have left them in the
      // cluster.
      ...(chart.definitionsOnly ? { skipAwait: false, takeOwnership: true } : { skipAwait: true }),
    },
    opts,
  );
}
