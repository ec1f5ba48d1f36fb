// Calico's charts. The images that its operator starts were read from the operator's source.
import type { ChartImages, PublishedChart, ReadValue } from "./charts";

const calicoOperators: Readonly<Record<string, string>> = { "3.31.7": "v1.40.15", "3.32.1": "v1.42.3" };
const calicoParts = [
  ...["node", "cni", "typha", "kube-controllers", "apiserver", "pod2daemon-flexvol", "csi", "node-driver-registrar"],
  ...["node-windows", "cni-windows"],
];

function calicoImages(version: string, read: ReadValue): ChartImages {
  const parts = [
    ...calicoParts,
    ...(read("goldmane.enabled", "true") === "true" ? ["goldmane"] : []),
    ...(read("whisker.enabled", "true") === "true" ? ["whisker", "whisker-backend"] : []),
  ];
  const folder = `${read("installation.registry", "quay.io").replace(/\/$/, "")}/${read("installation.imagePath", "calico")}`;
  const tag = read("tigeraOperator.version", calicoOperators[version] ?? "");
  const operator = `${read("tigeraOperator.registry", "quay.io")}/${read("tigeraOperator.image", "tigera/operator")}`;
  return {
    images: [
      ...(tag === "" ? [] : [`${operator}:${tag}`]),
      ...parts.map((part) => `${folder}/${read("installation.imagePrefix", "")}${part}:v${version}`),
    ],
    known: version in calicoOperators,
  };
}

const publisher = {
  repository: "https://docs.tigera.io/calico/charts",
  folder: (version: string) => `https://github.com/projectcalico/calico/releases/download/${version}`,
  hasV: true,
};

export const calicoOperator: PublishedChart = {
  ...publisher,
  name: "tigera-operator",
  addon: "calico",
  images: calicoImages,
};

export const calicoDefinitions: PublishedChart = {
  ...publisher,
  name: "crd.projectcalico.org.v1",
  images: () => ({ images: [], known: true }),
};
