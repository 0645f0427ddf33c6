import { sep } from 'node:path';
import Sequencer from '@jest/test-sequencer';

/** With no earlier run to go by, Jest starts with the largest files. These are small, and slow. */
const SLOW = [
  'simulation/seeds',
  'stalls/stalls',
  'why/causes',
  'ray/jobs',
  'ray/cluster',
  'training/engine',
  'core/runtime',
  'cli/start',
  'cli/shared-cohort',
];

/** Slow files first and unit tests last, so that the workers finish together. */
export default class SlowFirst extends Sequencer {
  sort(tests) {
    const rank = ({ path, context }) => {
      const index = SLOW.findIndex((name) => path.endsWith(`${name.replace('/', sep)}.test.ts`));
      return index >= 0 ? index : SLOW.length + Number(context.config.displayName?.name === 'unit');
    };
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
}
