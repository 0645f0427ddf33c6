import { expect, test } from '@jest/globals';
import { failure, openWatch, scriptedServer } from '../transport/scripted-server.fixture.js';
import { Rivals } from './rivals.js';

const upstream = { name: 'Upstream', usualNamespace: 'up', podLabels: { app: 'upstream' } };
const pod = (name: string) => ({
  metadata: { name, namespace: 'up', uid: name, resourceVersion: '1' },
  spec: { containers: [] },
});

async function setUp(state: { items?: object[] }) {
  const watches = [];
  const server = scriptedServer(({ query }) => {
    if (!state.items) return failure(500);
    if (!query.watch) return { json: { items: state.items, metadata: { resourceVersion: '1' } } };
    watches.push(openWatch());
    return watches.at(-1);
  });
  const heard = [];
  const rivalry = { upstream, namespaces: ['up'], served: undefined };
  const rivals = new Rivals(rivalry, server.environment, () => heard.push(rivals.objection));
  await rivals.start();
  await server.clock.advance(0);
  return { ...server, rivals, heard, watches };
}

test('Pods that could not be listed are not taken for none', async () => {
  const state = {};
  const { rivals, clock } = await setUp(state);
  expect(rivals.objection).toMatch(/^cannot tell whether Upstream runs: .*500/);
  state.items = [];
  await clock.advance(1000);
  expect(rivals.objection).toBeUndefined();
  await rivals.stop();
});

test('a fresh list with one Pod in place of another leaves no gap', async () => {
  const state = { items: [pod('old')] };
  const { rivals, clock, heard, watches } = await setUp(state);
  state.items = [pod('new')];
  watches[0].emit('ERROR', failure(410).json);
  await clock.advance(1000);
  expect(rivals.pods).toEqual(['up/new']);
  expect(heard).not.toContain(undefined);
  await rivals.stop();
});
