// `npm run tutorial`: a shell in which to follow the tutorial with no cloud.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { SimulatedCluster } from "./cluster/simulated-cluster";
import { openTerminal } from "./terminal";

async function practise(): Promise<void> {
  const cluster = new SimulatedCluster();
  const { folder, env, close } = await openTerminal(cluster);
  console.log(
    "Azure is simulated here and runs no pods or kubelets, so skip hello.yaml and doctor. `exit` deletes everything.",
  );
  try {
    await once(spawn("bash", { cwd: folder, env: { ...env, TERM: process.env.TERM }, stdio: "inherit" }), "exit");
  } finally {
    await cluster.close();
    close();
  }
}

void practise();
