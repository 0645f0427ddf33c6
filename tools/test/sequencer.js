import { createHash } from 'node:crypto';
import { relative, sep } from 'node:path';
import Sequencer from '@jest/test-sequencer';

/** The files that take longest, longest first, as `.ci/run` prints them. */
const SLOW = [
  'simulation/seeds',
  'ray/jobs',
  'stalls/stalls',
  'ui/ui',
  'why/causes',
  'jobset/outages',
  'queue/frameworks',
  'training/engine',
  'training/wake-ups',
  'queue/configuration',
  'core/process',
  'core/runtime',
  'cli/up-and-run',
  'jobset/lifecycle',
  'queue/jobs',
  'queue/outages',
  'input/limits',
  'ray/cluster',
  'bench/requests',
  'jobset/waits',
  'queue/quota',
  'input/fields',
  'cli/inspect',
  'cli/shared-cohort',
  'cli/start',
  'cli/lifetime',
  'kubelet/troubles',
  'core/beside-upstream',
  'cluster/process',
  'backends/guest',
  'deploy/monitoring',
  'stalls/rate-limit',
  'queue/versions',
].map((name) => `e2e/${name}.test.ts`);

const nameOf = ({ path, context }) => relative(context.config.rootDir, path).replaceAll(sep, '/');

/** Slow files first and unit tests last, so that the workers finish together. */
function slowFirst(tests) {
  const rank = (test) => {
    const index = SLOW.indexOf(nameOf(test));
    return index >= 0 ? index : SLOW.length + Number(!nameOf(test).startsWith('e2e/'));
  };
  return tests.toSorted((a, b) => rank(a) - rank(b));
}

function shuffled(tests, seed) {
  const key = (test) =>
    createHash('sha256')
      .update(`${seed} ${nameOf(test)}`)
      .digest('hex');
  return tests.toSorted((a, b) => key(a).localeCompare(key(b)));
}

/** With HEADWAY_TEST_ORDER set, the files run in a random order, of which it is the seed. */
export default class FileOrder extends Sequencer {
  sort(tests) {
    const seed = process.env.HEADWAY_TEST_ORDER;
    return seed ? shuffled(tests, seed) : slowFirst(super.sort(tests));
  }
}
