"use strict";

const runs = require("./node_runs.cjs");

module.exports = class GateReporter {
  constructor() {
    this.run = runs.begin("playwright");
    this.errors = [];
  }

  printsToStdio() {
    return false;
  }

  onBegin(config, suite) {
    this.suite = suite;
  }

  onError(error) {
    if (error.location) this.errors.push(runs.test(error.location.file, [], "error", error.message));
  }

  onEnd() {
    const tests = this.suite ? this.suite.allTests() : [];
    this.run.end({ cases: [...tests.filter((test) => test.results.length).map(caseOf), ...this.errors] });
  }
};

function caseOf(test) {
  const expected = test.expectedStatus === "failed" ? "xfailed" : "passed";
  const status = { expected, flaky: "passed", skipped: "skipped", unexpected: "failed" }[test.outcome()];
  const [, project, , ...titles] = test.titlePath();
  const { error } = test.results[test.results.length - 1];
  const message = error ? error.message : (test.annotations[0] || {}).description;
  const path = project ? [`[${project}]`, ...titles] : titles;
  return runs.test(test.location.file, path, status, message, test.location.line);
}

// A name that is no file's, so that coverage tools leave this out.
//# sourceURL=gate:playwright_reporter
