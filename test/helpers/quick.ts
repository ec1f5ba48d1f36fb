// CI leaves the slowest tests out. Its budget is 45 minutes.
function leftOutBy(variable) {
  const isLeftOut = Boolean(process.env[variable]);
  return { isLeftOut, it: isLeftOut ? it.skip : it, describe: isLeftOut ? describe.skip : describe };
}

export const slowInLab = leftOutBy("LAB_QUICK");
export const slowInEngine = leftOutBy("ENGINE_QUICK");
