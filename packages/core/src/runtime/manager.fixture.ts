import { Caches } from '../cache/caches.js';
import { usesOf } from '../operator/uses.js';
import { Metrics } from '../telemetry/metrics.js';
import { openWatch, scriptedServer } from '../transport/scripted-server.fixture.js';
import { ControllerManager } from './controller-manager.js';

/**
 * Runs one controller on the virtual clock. `objects` has what each resource first lists, and `write`
 * answers every other request. It records the reasons of each pass, and each missed wake-up.
 */
export async function runController(controller, objects, write = () => ({})) {
  const watches = {};
  const { clock, environment, requests } = scriptedServer((request) => {
    const resource = request.path.split('/').at(-1);
    if (request.query.watch) return (watches[resource] = openWatch());
    if (request.method !== 'GET') return write(request);
    return { json: { items: objects[resource] ?? [], metadata: { resourceVersion: '10' } } };
  });
  const passes = [];
  const alarms = [];
  environment.logger.debug = (message, fields) =>
    message === 'pass' && passes.push({ ...fields, at: clock.elapsed });
  environment.logger.error = (message) => alarms.push(message);
  const caches = new Caches(usesOf({ controllers: [controller] }), undefined, environment);
  await caches.start();
  await clock.advance();
  const manager = new ControllerManager(environment, {
    name: 'test',
    caches,
    metrics: new Metrics(),
    auditMs: 0,
    waitDelayMs: 600_000,
    controllers: [controller],
    checkLeader: () => undefined,
  });
  await clock.advance();
  let version = 100;
  return {
    clock,
    caches,
    requests,
    passes,
    alarms,
    /** The reasons of the passes since the last call. */
    wokenBy: () => passes.splice(0).map(({ wokenBy }) => wokenBy.join(' + ')),
    audit() {
      manager.loops[0].audit();
      return clock.advance();
    },
    change(resource, object) {
      const metadata = { ...object.metadata, resourceVersion: String(++version) };
      watches[resource].emit('MODIFIED', { ...object, metadata });
      return clock.advance();
    },
  };
}
