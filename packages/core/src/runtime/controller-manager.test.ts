import { PassThrough } from 'node:stream';
import { expect, test } from '@jest/globals';
import { Caches } from '../cache/caches.js';
import { progressing, settled } from '../decision/outcome.js';
import { patch } from '../decision/plan.js';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { Metrics } from '../telemetry/metrics.js';
import { openWatch, scriptedServer, stored } from '../transport/scripted-server.fixture.js';
import { ControllerManager } from './controller-manager.js';

const uses = [{ kind: ConfigMap, watch: true, verbs: ['patch'] }];
const fill = (object) => patch(ConfigMap, object, (draft) => (draft.data = { a: 'b' }));
const decide = (object) =>
  object.data ? { outcome: settled } : { outcome: progressing, writes: [fill(object)] };

test('a pause gives up the writes in flight, which are decided again after it', async () => {
  const stuck = new PassThrough({ encoding: 'utf8' });
  const replies = [{ stream: stuck }, { json: { ...stored('a', 8), data: { a: 'b' } } }];
  const { clock, environment, requests } = scriptedServer(({ method, path, query }) => {
    if (method === 'PATCH') return replies.shift();
    if (query.watch) return openWatch();
    if (path.endsWith('/a')) return { json: stored('a', 5) };
    return { json: { items: [stored('a', 5)], metadata: { resourceVersion: '7' } } };
  });
  const methods = () =>
    requests.filter(({ path }) => path.endsWith('/a')).map(({ method }) => method);
  const caches = new Caches(uses, undefined, environment);
  await caches.start();
  const manager = new ControllerManager(environment, {
    name: 'test',
    caches,
    metrics: new Metrics(),
    auditMs: 0,
    waitDelayMs: 60_000,
    controllers: [{ kind: ConfigMap, uses, decide }],
    checkLeader: () => undefined,
  });
  await clock.advance(100);
  expect([methods(), stuck.destroyed]).toEqual([['PATCH'], false]);

  manager.setPaused(true);
  await clock.advance(5000);
  expect([methods(), stuck.destroyed]).toEqual([['PATCH'], true]);

  manager.setPaused(false);
  await clock.advance(100);
  expect(methods()).toEqual(['PATCH', 'GET', 'PATCH']);
  expect(caches.of(ConfigMap).get(stored('a', 8).metadata).value.data).toEqual({ a: 'b' });
  await Promise.all([manager.end(0), caches.stop(), clock.advance()]);
});
