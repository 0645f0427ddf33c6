// On the virtual clock, since a real operator is only as busy as the machine lets it be.
import { expect, test } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { DEFAULT_SETTINGS } from '@headway-k8s/core/internal';
import { queueOperator } from '@headway-k8s/queue-operator';
import * as simulator from '@headway-k8s/testing/internal';

const { createQueues, instanceFor, NAMESPACE, Process, World } = simulator;

async function queueAtWork() {
  const world = Object.assign(new World(1), { isStormy: false });
  for (const crd of crds(['queue'])) world.store.create('CustomResourceDefinition', crd, 'user');
  world.store.create('Namespace', { metadata: { name: NAMESPACE } }, 'user');
  createQueues(world);
  const settings = { ...DEFAULT_SETTINGS, healthAddress: 'off', metricsAddress: 'off', auditMs: 0 };
  const instance = { ...instanceFor(queueOperator, settings), admission: [], conversions: [] };
  const process = new Process(world, instance, { faultOdds: 0, refusedKinds: new Set() });
  await world.time.run(5000);
  return { world, process };
}

function submit({ store }, name, cpu) {
  const containers = [{ name: 'main', resources: { requests: { cpu } } }];
  const podSets = [{ name: 'main', count: 1, template: { spec: { containers } } }];
  const spec = { active: true, queueName: 'a', podSets };
  return store.create('Workload', { metadata: { name, namespace: NAMESPACE }, spec }, 'user');
}

test.each([
  ['an idle', 0, 2],
  ['a busy', 40, 10],
])('%s operator, at %i admissions a second, says Pending after %i s', async (_, rate, after) => {
  const { world, process } = await queueAtWork();
  const { store, time } = world;
  const queue = store.get('ClusterQueue', { name: 'a' });
  const { nominalQuota } = queue.spec.resourceGroups[0].flavors[0].resources[0];
  // One of them is left to wait, whatever can be borrowed.
  for (let index = 0; index < 7; index++) submit(world, `large-${index}`, `${nominalQuota}`);
  const last = { name: 'large-6', namespace: NAMESPACE };

  let seconds = 0;
  for (; seconds < 15 && !store.get('Workload', last).status?.conditions; seconds++) {
    for (let index = 0; index < rate; index++)
      time.after((1000 * index) / rate, () => submit(world, `free-${seconds}-${index}`, '0'));
    await time.run(1000);
  }
  process.crash();
  expect(store.get('Workload', last).status.conditions).toMatchObject([{ reason: 'Pending' }]);
  expect([after, after + 1]).toContain(seconds);
  expect(world.violations).toEqual([]);
});
