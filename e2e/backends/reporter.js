import { relative, sep } from 'node:path';
import { unprovedIncidents } from './incidents.js';
import { backend, LOCAL_ONLY } from './plan.js';

/** Names what this backend left out, and fails the run if that includes a test of an incident. */
export default class BackendReporter {
  #error;

  constructor(config) {
    this.config = config;
  }

  onRunComplete(contexts, { testResults }) {
    const { rootDir, testNamePattern, testPathPatterns, onlyChanged, onlyFailures, shard } =
      this.config;
    const files = new Map(
      testResults.map(({ testFilePath, testResults }) => [
        relative(rootDir, testFilePath).replaceAll(sep, '/'),
        testResults,
      ]),
    );
    // With -t, skipping is what the user asked for.
    if (testNamePattern || ![...files.keys()].some((file) => file.startsWith('e2e/'))) return;

    if (backend !== 'local') {
      const skipped = [...files].flatMap(([file, tests]) =>
        tests.filter(({ status }) => status === 'pending').map((t) => `${file}: ${t.fullName}`),
      );
      console.error([`Skipped on the ${backend} backend:`, ...LOCAL_ONLY, ...skipped].join('\n  '));
    }
    const whole = !testPathPatterns.isSet() && !onlyChanged && !onlyFailures && !shard;
    const unproved = unprovedIncidents(files, { whole });
    if (unproved.length === 0) return;
    this.#error = new Error(['No backend may skip an incident:', ...unproved].join('\n  '));
    console.error(this.#error.message);
  }

  getLastError() {
    return this.#error;
  }
}
