import { describe } from '@jest/globals';
import { onBothClocks } from '../harness/both-clocks.js';
import { features } from './cluster-features.scenarios.js';
import { scaling } from './cluster-scaling.scenarios.js';
import { schema } from './cluster-schema.scenarios.js';
import { waits } from './cluster-waits.scenarios.js';
import { clusterCrds } from './cluster.fixture.js';

const WORLD = { operators: ['ray'], crds: await clusterCrds() };

onBothClocks(WORLD, (world) => {
  describe('a RayCluster', () => {
    waits(world);
    scaling(world);
    features(world);
    if (!world.isVirtual) schema(world);
  });
});
