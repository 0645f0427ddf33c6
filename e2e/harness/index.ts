import { afterAll, beforeAll } from '@jest/globals';
import { World, type WorldOptions } from './world.js';

export { consistently, eventually, podScript, scriptPods } from '@headway-k8s/testing';
export { readMetric, shippedOperator } from './operator-under-test.js';
export { imposeQuota } from './resource-quota.js';
export { upstreamCrds } from './upstream.js';
export type { World } from './world.js';

/**
 * One cluster for the enclosing file or `describe`, which fails on any missed wake-up.
 * Set HEADWAY_TEST_LOGS to a folder to keep the logs of the operators and the control plane.
 */
export function useWorld(options: WorldOptions = {}) {
  const world = new World();
  // The first start on a machine downloads the control plane.
  beforeAll(() => world.start(options), 600_000);
  afterAll(() => world.stop());
  return world;
}
