import { writeFileSync } from 'node:fs';
import { ResultFile } from '../result-file.js';
import type { Options } from './options.js';
import { chartOf, tableOf } from './report.js';
import { runTrial, type Result } from './trial.js';

export { readOptions, USAGE } from './options.js';

export async function run({ traces, trials, results, chart }: Options) {
  const file = new ResultFile<Result>(results);
  for (const trial of trials)
    if (file.resultsOf(trial).length === 0) file.add(await runTrial(trial, traces));
  console.log(tableOf(file.all));
  if (chart) writeFileSync(chart, chartOf(file.all));
  return true;
}
