import { join } from 'node:path';
import { SIDES, type SideName } from './arena/sides.js';
import type { Options } from './options.js';
import { report } from './report.js';
import { ResultFile } from './result-file.js';
import { SCENARIOS } from './scenarios/index.js';
import { runTrial, type Result, type Trial } from './trial.js';

export { readOptions, USAGE } from './options.js';

/** The sides take turns within each round, so that a slow spell of the machine hits them all. */
function* trialsOf({ scenarios, operators, sides, rounds, scale }: Options) {
  for (const scenario of scenarios) {
    const { operators: all, isOursAlone } = SCENARIOS[scenario];
    const entered = sides.filter((side: SideName) => !isOursAlone || side === 'headway');
    for (const operator of all.filter((one) => operators.includes(one)))
      for (let round = 1; round <= rounds; round++)
        for (const side of entered) yield { round, trial: { scenario, operator, side, scale } };
  }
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
  console.log(report(file.all.filter(({ scale }) => scale === options.scale)));
  return !file.all.some(({ side, failure }) => failure && SIDES[side].isOurs);
}
