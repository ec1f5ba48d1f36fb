// The `hybrid-k8s` command, with one more line in its list of platforms.
import type { Platform } from "../../../src/platform";
import { platforms } from "../../../src/platforms";
import { metal } from ".";

(platforms as Platform[]).push(metal);
void import("../../../src/cli/main.js");
