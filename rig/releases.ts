/** The release of each supported minor whose real programs judge our files and tables. Oldest first. */
export const releases = ["1.33.4", "1.34.3", "1.35.4", "1.36.3", "1.37.2"];

/** conda-forge has the first two. Go must build the others, so only `npm run test:minors` has them. */
export const testedReleases = process.env.ALL_MINORS ? releases : releases.slice(0, 2);

/** For suites that start an API server, which `npm run test:programs` runs only on the newer of its two. */
export const apiServerReleases = process.env.ALL_MINORS ? releases : testedReleases.slice(1);
