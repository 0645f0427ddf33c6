// Prints each file's time, slowest first, and then the totals: `summary.mjs <Jest's JSON results>`.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';

const run = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const files = run.testResults.map(({ name, startTime, endTime }) => ({
  name: relative('.', name),
  seconds: (endTime - startTime) / 1000,
}));
for (const { name, seconds } of files.sort((a, b) => b.seconds - a.seconds))
  console.log(`${seconds.toFixed(1).padStart(6)} s  ${name}`);

// A file that could not run at all counts as one failure.
const failed = run.numFailedTests + run.numRuntimeErrorTestSuites;
const skipped = run.numPendingTests ? `, ${run.numPendingTests} skipped` : '';
console.log(`${run.numPassedTests} passed, ${failed} failed${skipped}`);
