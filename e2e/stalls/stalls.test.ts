import { afterAll, describe } from '@jest/globals';
import { onBothClocks } from '../harness/both-clocks.js';
import { hangUp } from '../why/why.fixture.js';
import { actionScenarios } from './actions.scenarios.js';
import { anyStateScenarios } from './any-state.scenarios.js';
import { healthScenarios } from './health.scenarios.js';
import { keptPodScenarios } from './kept-pods.scenarios.js';
import { outageScenarios } from './outages.scenarios.js';
import { policyScenarios } from './policy.scenarios.js';
import { rayServiceScenarios } from './ray-service.scenarios.js';
import { fileFlag, queueConfig } from './stalls.fixture.js';
import { trainJobScenarios } from './train-job.scenarios.js';

const capacity = { cpu: '1000', memory: '1000Gi', pods: '500', 'nvidia.com/gpu': '8' };
const nodes = ['reserved', 'reserved-too'].map((name) => ({
  name,
  labels: { pool: 'reserved' },
  capacity,
}));

const operators = ['jobset', 'training', 'ray', 'queue'];
const POLICY = { maxRetries: 1, rateLimit: { actions: 1000 }, overrides: { maxTimeout: '2h' } };

function args(world) {
  const shared = [
    fileFlag(world, 'stall-policy', 'policy.yaml', POLICY),
    '--force-delete-after=1s',
    '--audit-interval=15s',
  ];
  return {
    jobset: shared,
    training: shared,
    ray: shared,
    queue: [...shared, queueConfig(world, '2h')],
  };
}

afterAll(hangUp);

onBothClocks({ operators, args, nodes }, (world) => {
  describe('actions', () => actionScenarios(world));
  describe('rules', () => policyScenarios(world));
  describe('kept Pods', () => keptPodScenarios(world));
  describe('health', () => healthScenarios(world));
  describe('any state', () => anyStateScenarios(world));
  describe('a RayService', () => rayServiceScenarios(world));
  describe('a TrainJob', () => trainJobScenarios(world));
  describe('outages', () => outageScenarios(world));
});
