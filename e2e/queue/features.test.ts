// All that is queued beyond suspended jobs and plain quota. These share one control plane.
import { fileURLToPath } from 'node:url';
import { afterAll, describe } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { LeaderWorkerSet } from '@headway-k8s/jobs';
import { onBothClocks } from '../harness/both-clocks.js';
import { shippedOperator } from '../harness/index.js';
import { NODES } from '../harness/team.js';
import { hangUp } from '../why/why.fixture.js';
import { adapterScenarios, AppWrapper, SparkApplication } from './adapters.scenarios.js';
import { openCrd } from '../harness/open-crd.js';
import { queueCrds } from './crds.fixture.js';
import { deviceScenarios } from './devices.scenarios.js';
import { elasticScenarios } from './elastic.scenarios.js';
import { lineScenarios } from './line.scenarios.js';
import { podScenarios } from './pods.scenarios.js';
import { ProvisioningRequest, provisioningScenarios } from './provisioning.scenarios.js';
import { servingScenarios } from './serving.scenarios.js';
import { topologyScenarios } from './topology.scenarios.js';

const WORLD = {
  operators: [{ ...shippedOperator('queue'), servesApis: true }, 'training', 'ray'],
  args: { queue: [`--config=${fileURLToPath(new URL('features.yaml', import.meta.url))}`] },
  crds: [
    ...queueCrds(),
    ...crds(['training', 'ray']),
    ...[LeaderWorkerSet, AppWrapper, SparkApplication, ProvisioningRequest].map(openCrd),
  ],
  nodes: NODES,
};

afterAll(hangUp);

onBothClocks(WORLD, (world) => {
  describe('Pods', () => podScenarios(world));
  describe('serving', () => servingScenarios(world));
  describe('an elastic job', () => elasticScenarios(world));
  describe('provisioning', () => provisioningScenarios(world));
  describe('devices', () => deviceScenarios(world));
  describe('the line', () => lineScenarios(world));
  describe('topology', () => topologyScenarios(world));
  describe('adapters', () => adapterScenarios(world));
});
