import { checkCluster } from "../../src/platforms";
import { listArtifacts } from "../../src/plan/artifacts";
import { azureCluster } from "../helpers/clusters";

export const namesOf = ({ images }) => images.map(({ image }) => image);

export function listed(patch, releases = []) {
  const { spec } = checkCluster(azureCluster(patch));
  return listArtifacts(spec, { releases, images: [] });
}
