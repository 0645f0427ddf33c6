import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SIDES } from './arena/sides.js';
import { sidesIn, type Options } from './options.js';
import { chartOf, report } from './report.js';
import { ResultFile } from './result-file.js';
import { SCENARIOS } from './scenarios/index.js';
import { runTrial, type Result, type Trial } from './trial.js';

export { readOptions, USAGE } from './options.js';

/** The sides take turns within each round, so that a slow spell of the machine hits them all. */
function* trialsOf({ scales, operators, sides, rounds }: Options) {
  for (const [scenario, scale] of Object.entries(scales))
    for (const operator of SCENARIOS[scenario].operators.filter((one) => operators.includes(one)))
      for (let round = 1; round <= rounds; round++)
        for (const side of sidesIn(scenario, sides))
          yield { round, trial: { scenario, operator, side, scale } };
}

const entryOf = ({ scenario, operator, side }: Trial, { ours, peer, profile }: Options) => ({
  program: SIDES[side].isOurs ? ours : peer,
  profileIn: profile && join(profile, `${scenario}-${operator}-${side}`),
});

/** Prints the tables, and gives whether each of our trials ended. */
export async function run(options: Options) {
  const file = new ResultFile<Result>(options.results);
  for (const { round, trial } of trialsOf(options))
    if (file.resultsOf(trial).length < round)
      file.add(await runTrial(trial, entryOf(trial, options), options.patienceMs));
  const results = file.all.filter(
    ({ scenario, scale }) => scale === (options.scales[scenario] ?? options.scale),
  );
  console.log(report(results));
  if (options.chart) writeFileSync(options.chart, chartOf(results));
  return !file.all.some(({ side, failure }) => failure && SIDES[side].isOurs);
}
