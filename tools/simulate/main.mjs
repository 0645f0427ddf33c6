// npm run simulate -- [--scenario NAME] [--seeds 10000] [--from 1] | --seed N | --mutations
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { MUTATIONS } from '../../e2e/simulation/mutations.js';
import { BAD_NODE_MUTATIONS } from '../../e2e/simulation/bad-node-mutations.js';
import { describeFailure, runSeeds, SCENARIOS } from './seeds.js';

const text = { type: 'string' };
const options = { seed: text, seeds: text, from: text, workers: text, failures: text };
const { values } = parseArgs({
  options: { ...options, scenario: text, mutations: { type: 'boolean' } },
});
const { scenario = SCENARIOS[0] } = values;
if (!SCENARIOS.includes(scenario)) {
  console.error(`--scenario must be one of ${SCENARIOS.join(', ')}`);
  process.exit(2);
}

function number(flag, usual) {
  if (values[flag] === undefined || /^[1-9]\d*$/.test(values[flag]))
    return Number(values[flag] ?? usual);
  console.error(`--${flag} must be a whole number above 0`);
  process.exit(2);
}
const plan = {
  scenario,
  first: number('from', 1),
  count: number('seeds', 10_000),
  workers: number('workers', availableParallelism()),
};

async function replay(seed) {
  const { traces, failures } = await runSeeds({ scenario, first: seed, count: 1, isTraced: true });
  console.log([...traces[0], ...failures.map(describeFailure)].join('\n'));
  return failures.length === 0;
}

async function mutate() {
  const mutations = scenario === 'faults' ? MUTATIONS : BAD_NODE_MUTATIONS;
  let caught = 0;
  for (const mutation of mutations) {
    const [failure] = (await runSeeds({ ...plan, workers: 1, mutation })).failures;
    const verdict = failure ? `seed ${failure.seed}, ${failure.violations[0]}` : 'NOT CAUGHT';
    console.log(`${mutation.name}: ${verdict}`);
    if (failure) caught++;
  }
  return caught === mutations.length;
}

async function sweep() {
  const { ran, counts, failures } = await runSeeds({
    ...plan,
    mostFailures: number('failures', 1),
    onRun(run, done) {
      if (run.violations.length > 0) console.error(`seed ${run.seed} failed`);
      if (done % 500 === 0) console.error(`${done} of ${plan.count} seeds run`);
    },
  });
  if (failures.length === 1) console.log(failures[0].trace.join('\n'));
  for (const [name, times] of Object.entries(counts)) console.log(String(times).padStart(8), name);
  for (const failure of failures) console.log(describeFailure(failure));
  const seconds = Math.round(process.uptime());
  console.log(`${ran - failures.length} seeds passed, ${failures.length} failed, in ${seconds} s`);
  return failures.length === 0;
}

const passed = await (values.seed ? replay(number('seed')) : values.mutations ? mutate() : sweep());
process.exitCode = passed ? 0 : 1;
