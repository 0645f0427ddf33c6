import { expect, test } from '@jest/globals';
import { runProbes } from './probes.js';

/** Feeds results (`+` passes) to one probe, and returns what was reported after each. */
async function reportsOf(kind, probe, results) {
  const ended = new AbortController();
  const reports = [];
  let attempts = 0;
  await runProbes({
    container: { [kind]: { periodSeconds: 0, ...probe } },
    attempt: async () => {
      if (attempts === results.length) return ended.abort();
      if (results[attempts++] === '-') throw new Error('no');
    },
    onHealth: ({ ready }) => reports.push(`${attempts} ${ready ? 'ready' : 'unready'}`),
    onFailed: () => reports.push(`${attempts} stop`),
    record: () => undefined,
    startedAt: Date.now(),
    ended: ended.signal,
  });
  return reports;
}

test.each([
  ['readinessProbe', {}, '+--+---+', ['0 unready', '1 ready', '4 ready', '7 unready', '8 ready']],
  ['readinessProbe', { successThreshold: 2 }, '+-++', ['0 unready', '4 ready']],
  ['livenessProbe', { failureThreshold: 2 }, '-+--+', ['0 ready', '4 stop']],
  ['startupProbe', {}, '--+---', ['3 ready']],
  ['startupProbe', {}, '---+', ['3 stop']],
])('%s %j with %s', async (kind, probe, results, reports) => {
  expect(await reportsOf(kind, probe, results)).toEqual(reports);
});
