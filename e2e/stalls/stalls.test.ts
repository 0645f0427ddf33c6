import { afterAll, beforeAll, describe } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { shippedOperator, useWorld } from '../harness/index.js';
import { hangUp } from '../why/why.fixture.js';
import { actionScenarios } from './actions.scenarios.js';
import { outageScenarios } from './outages.scenarios.js';
import { policyScenarios } from './policy.scenarios.js';
import { fileFlag, queueConfig } from './stalls.fixture.js';

const capacity = { cpu: '1000', memory: '1000Gi', pods: '500', 'nvidia.com/gpu': '8' };
const nodes = ['reserved', 'reserved-too'].map((name) => ({
  name,
  labels: { pool: 'reserved' },
  capacity,
}));

describe('the stall policy', () => {
  const world = useWorld({ crds: crds(), nodes });
  beforeAll(async () => {
    const policy = { maxRetries: 1, rateLimit: { actions: 1000 }, overrides: { maxTimeout: '2h' } };
    const args = [
      fileFlag(world, 'stall-policy', 'policy.yaml', policy),
      '--force-delete-after=1s',
      '--audit-interval=15s',
    ];
    const own = { queue: [queueConfig(world, '2h')] };
    for (const name of ['jobset', 'training', 'ray', 'queue'])
      await world.install(shippedOperator(name), [...args, ...(own[name] ?? [])]);
    await Promise.all(
      ['jobset', 'training', 'ray', 'queue'].map((name) => world.operator(name).start()),
    );
  });
  afterAll(hangUp);

  describe('actions', () => actionScenarios(world));
  describe('rules', () => policyScenarios(world));
  describe('outages', () => outageScenarios(world));
});
