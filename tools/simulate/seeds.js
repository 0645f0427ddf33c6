import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { bundle } from '../build/load.mjs';

const PACKAGES = fileURLToPath(new URL('../../packages/', import.meta.url));

const WORKER = 'tools/simulate/worker.ts';
let unmutated;

export const SCENARIOS = ['faults', 'bad-nodes', 'bad-nodes-whole'];

/** Changes the source as it is bundled, and never on disk. */
const mutating = ({ edits }) => ({
  name: 'mutation',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const { file, from, to } = edits.find((edit) => path === PACKAGES + edit.file) ?? {};
      if (!file) return undefined;
      const source = await readFile(path, 'utf8');
      if (!source.includes(from)) throw new Error(`${file} no longer has the code to mutate`);
      return { contents: source.replace(from, () => to), loader: 'ts' };
    });
  },
});

/** Gives the failed runs, and how often each thing happened. It stops after `mostFailures`. */
export async function runSeeds({
  scenario = SCENARIOS[0],
  first = 1,
  count,
  workers = 1,
  mostFailures = 1,
  mutation,
  isTraced,
  onRun,
}) {
  const script = await (mutation
    ? bundle(WORKER, { name: 'mutated-simulation', plugins: [mutating(mutation)] })
    : (unmutated ??= bundle(WORKER)));
  const result = { ran: 0, counts: {}, failures: [], traces: [] };
  let next = first;
  async function work() {
    const worker = new Worker(script, {
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 192 },
    });
    while (next < first + count && result.failures.length < mostFailures) {
      const seed = next++;
      worker.postMessage({ scenario, seed, isTraced });
      const [run] = await once(worker, 'message').catch((cause) => {
        throw new Error(`seed ${seed} threw: ${cause.stack}`, { cause });
      });
      result.ran++;
      for (const [name, times] of Object.entries(run.counts))
        result.counts[name] = (result.counts[name] ?? 0) + times;
      if (run.violations.length > 0) result.failures.push(run);
      if (isTraced) result.traces.push(run.trace);
      onRun?.(run, result.ran);
    }
    await worker.terminate();
  }
  await Promise.all(Array.from({ length: Math.min(workers, count) }, work));
  return result;
}

export const describeFailure = ({ scenario, seed, violations }) =>
  `seed ${seed}: ${violations.join('; ')}\n  replay: npm run simulate -- --scenario ${scenario} --seed ${seed}`;
