const { reporters } = require("mocha");

/** Mocha's spec reporter, closed by one line that people and CI both read. */
module.exports = class extends reporters.Spec {
  done(failures, exit) {
    const { passes, pending } = this.stats;
    console.log(`${passes} passed, ${failures} failed${pending > 0 ? `, ${pending} skipped` : ""}`);
    exit(failures);
  }
};
