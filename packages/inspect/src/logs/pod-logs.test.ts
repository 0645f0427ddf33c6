import { expect, test } from '@jest/globals';
import { PodLogs } from './pod-logs.js';

const lineOf = (run) => `2030-01-01T00:00:0${run}.000Z run ${run}`;

/** Reads a Pod whose status still shows its first run, from a Node that has these runs. */
async function shown(restartPolicy, current, previous) {
  const requests = [];
  const client = {
    async *lines(_kind, _name, _subresource, query) {
      requests.push(query.previous ? 'previous' : 'current');
      const runs = query.previous ? previous : current;
      if (!runs) throw new Error('previous terminated container not found');
      yield* runs.map(lineOf);
    },
  };
  const lines = [];
  const logs = new PodLogs(client, {
    note: (text) => lines.push(text),
    line: ({ text }) => lines.push(text),
  });
  const status = { name: 'main', containerID: 'c', restartCount: 0, state: { terminated: {} } };
  logs.update([
    { metadata: { name: 'p' }, spec: { restartPolicy }, status: { containerStatuses: [status] } },
  ]);
  while (logs.isBehind) await new Promise(setImmediate);
  return { lines, requests };
}

test.each([
  ['before its log was opened', [2], [1], ['run 1', 'run 2']],
  ['into a silent run', [], [1], ['run 1']],
  ['just after its log was opened', [1], [1], ['run 1']],
  ['not at all', [1], undefined, ['run 1']],
])(
  'no run is lost or repeated when a container restarts %s',
  async (_, current, previous, lines) => {
    expect((await shown('OnFailure', current, previous)).lines).toEqual(lines);
  },
);

test('a container that never restarts costs one request', async () => {
  expect(await shown('Never', [1])).toEqual({ lines: ['run 1'], requests: ['current'] });
});
