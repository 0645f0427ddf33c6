import { describe } from '@jest/globals';
import { useWorld } from '../harness/index.js';
import { features } from './cluster-features.scenarios.js';
import { scaling } from './cluster-scaling.scenarios.js';
import { schema } from './cluster-schema.scenarios.js';
import { waits } from './cluster-waits.scenarios.js';
import { clusterCrds } from './cluster.fixture.js';

const world = useWorld({ operators: ['ray'], crds: await clusterCrds() });

describe('a RayCluster', () => {
  waits(world);
  scaling(world);
  features(world);
  schema(world);
});
