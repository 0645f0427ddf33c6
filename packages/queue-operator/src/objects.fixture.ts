// Stored objects for tests of decisions.
import {
  ClusterQueue,
  Cohort,
  LocalQueue,
  QueueLabel,
  ResourceFlavor,
  Workload,
} from '@headway-k8s/api';
import { apiVersionOf, timestamp } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { IN_USE } from './model/metadata.js';

/** The time that a view has unless a test gives another. */
export const NOW = viewOf().now();
export const SEEDED = { seed: 20_300_101, numRuns: 300 };

export function stored(kind, name, { metadata = {}, ...rest } = {}) {
  return {
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    metadata: {
      name,
      namespace: kind.namespaced ? 'team' : undefined,
      uid: `uid-${name}`,
      resourceVersion: '1',
      generation: 1,
      creationTimestamp: timestamp(NOW - 60_000),
      ...metadata,
    },
    ...rest,
  };
}

export const flavor = (name, spec?) => stored(ResourceFlavor, name, { spec });

/**
 * Each group is `{ flavor: { resource: quota } }`, where a quota is a quantity or all its fields.
 */
function resourceGroupsOf(groups) {
  return groups.map((group) => ({
    coveredResources: Object.keys(Object.values(group)[0]),
    flavors: Object.entries(group).map(([name, quotas]) => ({
      name,
      resources: Object.entries(quotas).map(([name, quota]) => ({
        name,
        ...(typeof quota === 'object' ? quota : { nominalQuota: quota }),
      })),
    })),
  }));
}

export function clusterQueue(groups, spec = {}, name = 'pool') {
  return stored(ClusterQueue, name, {
    metadata: { finalizers: [IN_USE.name] },
    spec: { namespaceSelector: {}, resourceGroups: resourceGroupsOf(groups), ...spec },
  });
}

export const cohort = (name, groups = [], spec = {}) =>
  stored(Cohort, name, { spec: { resourceGroups: resourceGroupsOf(groups), ...spec } });

export const localQueue = (name = 'main', spec = {}) =>
  stored(LocalQueue, name, { spec: { clusterQueue: 'pool', ...spec } });

export const template = (requests, spec = {}) => ({
  spec: { containers: [{ name: 'main', resources: { requests } }], ...spec },
});

export const podSet = (requests, { name = 'main', count = 1, ...spec } = {}) => ({
  name,
  count,
  template: template(requests, spec),
});

export function workload(name, podSets, { metadata = {}, status = undefined, ...spec } = {}) {
  return stored(Workload, name, {
    metadata,
    spec: { queueName: 'main', podSets, ...spec },
    status,
  });
}

export const queued = { [QueueLabel.queueName]: 'main' };

export const condition = (type, status, reason = type, at = NOW - 1000) => ({
  type,
  status,
  reason,
  message: '',
  lastTransitionTime: timestamp(at),
});
