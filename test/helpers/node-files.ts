// The functions of src/bootstrap, each with the platform that its node is on.
import * as bootstrap from "../../src/bootstrap";
import { packTask } from "../../src/bootstrap/pack-task";
import { platformOfNode } from "../../src/bootstrap/platform-of-node";
import { platforms } from "../../src/platforms";

const onItsPlatform =
  (render) =>
  (node, ...rest) =>
    render(platformOfNode(platforms, node).bootstrap, node, ...rest);

export const renderNode = onItsPlatform(bootstrap.renderNode);
export const scriptFiles = onItsPlatform(bootstrap.scriptFiles);
export const settingsFiles = onItsPlatform(bootstrap.settingsFiles);
export const bootScripts = onItsPlatform(bootstrap.bootScripts);
export const bootSettings = onItsPlatform(bootstrap.bootSettings);
export const bootFiles = onItsPlatform(bootstrap.bootFiles);
export const setupBundle = onItsPlatform(bootstrap.setupBundle);

export const linuxTask = (task) => packTask(platforms, "linux", task);
export const windowsTask = (task) => packTask(platforms, "windows", task);
