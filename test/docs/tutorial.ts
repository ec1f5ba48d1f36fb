import { root } from "../cli/command";
import { readPage } from "./pages";

/** The tutorial's shell blocks. Those that need real Azure have the tag `cloud`. */
export const tutorialSteps = () =>
  readPage(root, "docs/tutorial.md").blocks.filter(({ language }) => language === "sh");
