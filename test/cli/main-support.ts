import { save } from "../description/file/files";
import { azureCluster } from "../helpers/clusters";
import { cli } from "./command";

export const json = (...args) => JSON.parse(cli([...args, "--json"]).stdout);
export const withPassword = (windowsPassword) => save(azureCluster({ admin: { windowsPassword } }));
