// Kueue's visibility API, through which the users of one namespace learn their place in line.
import { ClusterQueue, LocalQueue, VISIBILITY_GROUP, type Workload } from '@headway-k8s/api';
import { keyOf, type AggregatedApi, type AggregatedRequest, type View } from '@headway-k8s/core';
import { localQueueKey } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { priorityOf } from '../model/workload/order.js';
import { lineOf } from '../scheduler/pending/line.js';
import { clusterQueueSummary } from './cluster-queue-summary.js';

const DEFAULT_LIMIT = 1000;
const MAX_LIMIT = 100_000;

function itemOf(workload: Workload, positionInClusterQueue: number, positionInLocalQueue: number) {
  const { name, namespace, creationTimestamp, ownerReferences } = workload.metadata;
  const owners = ownerReferences?.map(({ apiVersion, kind, name, uid }) => ({
    apiVersion,
    kind,
    name,
    uid,
  }));
  return {
    metadata: { name, namespace, creationTimestamp, ownerReferences: owners },
    priority: priorityOf(workload),
    localQueueName: workload.spec?.queueName,
    positionInClusterQueue,
    positionInLocalQueue,
  };
}

/** With `localQueue`, only that one's Workloads are listed, and `offset` counts those alone. */
function summary(
  clusterQueue: string,
  localQueue: string | undefined,
  { query }: AggregatedRequest,
  view: View,
  settings: QueueSettings,
) {
  const wrong = ['offset', 'limit'].find((name) => !/^\d*$/.test(query.get(name) ?? ''));
  if (wrong) return `${wrong} must be a whole number, 0 or more`;
  const offset = Number(query.get('offset'));
  const limit = Math.min(Number(query.get('limit')) || DEFAULT_LIMIT, MAX_LIMIT);

  const items = [];
  const seen = new Map<string | undefined, number>();
  let position = -1;
  for (const workload of lineOf(clusterQueue, view, settings)) {
    const key = localQueueKey(workload);
    const local = seen.get(key) ?? 0;
    seen.set(key, local + 1);
    position++;
    if (key !== (localQueue ?? key) || (localQueue ? local : position) < offset) continue;
    if (items.push(itemOf(workload, position, local)) >= limit) break;
  }
  return { items };
}

export function visibilityApis(settings: QueueSettings): AggregatedApi[] {
  const common = { name: 'pendingworkloads', kind: 'PendingWorkloadsSummary' };
  const subresources: AggregatedApi['subresources'] = [
    {
      ...common,
      of: ClusterQueue,
      get: (request, view) =>
        view.spec(ClusterQueue, request) &&
        summary(request.name, undefined, request, view, settings),
    },
    {
      ...common,
      of: LocalQueue,
      get(request, view) {
        const spec = view.spec(LocalQueue, request);
        return spec && summary(spec.clusterQueue ?? '', keyOf(request), request, view, settings);
      },
    },
    clusterQueueSummary,
  ];
  return ['v1beta2', 'v1beta1'].map((version) => ({
    group: VISIBILITY_GROUP,
    version,
    subresources,
  }));
}
