import { afterAll, beforeAll, test } from '@jest/globals';
import { isLocal } from './backend.js';
import { World, type WorldOptions } from './world.js';

export { consistently, eventually, podScript, scriptPods } from '@headway-k8s/testing';
export { isLocal } from './backend.js';
export { readMetric, shippedOperator } from './operator-under-test.js';
export { imposeQuota } from './resource-quota.js';
export { upstreamCrds } from './upstream.js';
export type { World } from './world.js';

/** For a test that needs the local control plane. On other backends it is skipped, by name. */
export const localTest = isLocal ? test : test.skip;
/** The same for `test.concurrent`. */
export const localConcurrentTest = isLocal ? test.concurrent : test.concurrent.skip;

/** The slow suites run other people's programs, which may need the whole control plane. */
const IS_LEAN = isLocal && !process.env['HEADWAY_TEST_SUITE'];
/** No test needs these two, which cost CPU on every request and in every idle minute. */
const LEAN_API_SERVER = [
  '--enable-priority-and-fairness=false',
  '--etcd-count-metric-poll-period=0',
];
/** Nothing dials a simulated Pod, so its Service needs no Endpoints beside its EndpointSlices. */
const LEAN_CONTROLLERS = [
  '--controllers=*,-endpoints-controller,-endpointslice-mirroring-controller',
];

function withLeanControlPlane({ flags = {}, ...options }: WorldOptions) {
  const lean = {
    'kube-apiserver': LEAN_API_SERVER,
    'kube-controller-manager': options.pods === 'process' ? [] : LEAN_CONTROLLERS,
  };
  const merged = Object.entries(lean).map(([name, own]) => [
    name,
    [...own, ...(flags[name] ?? [])],
  ]);
  return { ...options, flags: { ...flags, ...Object.fromEntries(merged) } };
}

/**
 * One cluster for the enclosing file or `describe`, which fails on any missed wake-up.
 * Set HEADWAY_TEST_LOGS to a folder to keep the logs of the operators and the control plane.
 */
export function useWorld(options: WorldOptions = {}) {
  const world = new World();
  // An operator here ends before optimised code has repaid its compiling.
  world.nodeFlags = ['--no-opt', '--single-threaded'];
  // The first start on a machine downloads the control plane.
  beforeAll(() => world.start(IS_LEAN ? withLeanControlPlane(options) : options), 600_000);
  afterAll(() => world.stop(), 600_000);
  return world;
}
