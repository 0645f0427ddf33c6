import { clusterWith } from '../cluster.fixture.js';

export const INCREMENTAL = (options = {}) => ({
  type: 'NewClusterWithIncrementalUpgrade',
  clusterUpgradeOptions: {
    stepSizePercent: 10,
    intervalSeconds: 5,
    gatewayClassName: 'any',
    ...options,
  },
});

/** `cluster` has the options of `clusterWith`. */
export const serviceWith = ({ cluster = {}, metadata = {}, status = undefined, ...spec } = {}) => ({
  apiVersion: 'ray.io/v1',
  kind: 'RayService',
  metadata: { name: 'chat', namespace: 'ns', uid: 'service-uid', generation: 1, ...metadata },
  spec: { serveConfigV2: 'applications: []', rayClusterConfig: clusterWith(cluster).spec, ...spec },
  status,
});
