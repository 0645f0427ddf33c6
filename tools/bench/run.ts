import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SIDES, type SideName } from './arena/sides.js';
import type { Options } from './options.js';
import { report } from './report.js';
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

const isRepeatOf = (trial: Trial) => (result: Result) =>
  Object.keys(trial).every((key) => result[key] === trial[key]);

const entryOf = ({ scenario, operator, side }: Trial, { ours, peer, profile }: Options) => ({
  program: SIDES[side].isOurs ? ours : peer,
  profileIn: profile && join(profile, `${scenario}-${operator}-${side}`),
});

/** Prints the tables, and gives whether each of our trials ended. */
export async function run(options: Options) {
  const { results: file, patienceMs } = options;
  const lines = file && existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  const results: Result[] = lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
  for (const { round, trial } of trialsOf(options)) {
    if (results.filter(isRepeatOf(trial)).length >= round) continue;
    const result = await runTrial(trial, entryOf(trial, options), patienceMs);
    results.push(result);
    if (file) appendFileSync(file, `${JSON.stringify(result)}\n`);
    const rounded = (_, value) =>
      typeof value === 'number' ? Number(value.toPrecision(3)) : value;
    console.error(JSON.stringify(result, rounded));
  }
  console.log(report(results.filter(({ scale }) => scale === options.scale)));
  return !results.some(({ side, failure }) => failure && SIDES[side].isOurs);
}
