import { clusterSettingsOf } from './settings/cluster.js';

export const given = ({ flags = {}, fields = {}, featureGates = {} } = {}) => ({
  flags: Object.fromEntries(Object.entries(flags).map(([name, value]) => [name, [value]])),
  fields,
  featureGates,
  ownNamespace: 'system',
});

export function settingsWith(options = {}) {
  const settings = clusterSettingsOf(given(options));
  if ('errors' in settings) throw new Error(JSON.stringify(settings.errors));
  return settings;
}

/** `main` is for the Ray container, `pod` for the Pod's spec, and the rest for the group. */
export const headGroup = ({ main, pod, metadata, ...group } = {}) => ({
  template: { metadata, spec: { containers: [{ name: 'ray', image: 'ray', ...main }], ...pod } },
  ...group,
});

export const workerGroup = (options = {}) => ({
  groupName: 'g',
  replicas: 1,
  minReplicas: 0,
  maxReplicas: 2 ** 31 - 1,
  ...headGroup(options),
});

export const clusterWith = ({ head, worker, metadata, status, ...spec } = {}) => ({
  apiVersion: 'ray.io/v1',
  kind: 'RayCluster',
  metadata: { name: 'c', namespace: 'ns', uid: 'cluster-uid', generation: 1, ...metadata },
  spec: { headGroupSpec: headGroup(head), workerGroupSpecs: [workerGroup(worker)], ...spec },
  status,
});
