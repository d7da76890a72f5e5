import { createRequire } from "node:module";

const runs = createRequire(import.meta.url)("./node_runs.cjs");

export default class GateReporter {
  onInit(vitest) {
    this.vitest = vitest;
    this.run = runs.begin("vitest");
  }

  // Vitest 3 and later.
  onTestRunEnd() {
    this.onFinished();
  }

  onFinished() {
    const files = this.vitest.state.getFiles();
    this.run.end({ cases: files.flatMap((file) => this.casesOf(file, file.filepath, [])) });
  }

  casesOf(task, file, titles) {
    const error = task.result?.errors?.[0];
    const message = error ? `${error.name}: ${error.message}` : task.result?.note;
    if (task.tasks) {
      const inner = task.tasks.flatMap((each) => this.casesOf(each, file, [...titles, each.name]));
      return error ? [...inner, { ...runs.test(file, titles, "error", message), title: "" }] : inner;
    }
    const status = { pass: task.fails ? "xfailed" : "passed", fail: "failed" }[task.result?.state];
    const pattern = this.vitest.config.testNamePattern;
    const chosen = !pattern || [" ", " > "].some((joint) => titles.join(joint).match(pattern));
    return status || chosen ? [runs.test(file, titles, status || "skipped", message, task.location?.line)] : [];
  }
}

// A name that is no file's, so that coverage tools leave this out.
//# sourceURL=gate:vitest_reporter
