import type { Workload } from '@headway-k8s/api';
import type { View } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { orderingFor } from '../../model/workload/order.js';
import { QueueCursor } from './cursor.js';
import { pendingQueuesOf } from './groups.js';

/** The Workloads that wait in a ClusterQueue, in the order in which the scheduler now tries them. */
export function* lineOf(
  clusterQueue: string,
  view: View,
  settings: QueueSettings,
): Generator<Workload> {
  const groups = pendingQueuesOf(clusterQueue, view, settings).flatMap(({ pending, localUsage }) =>
    [...pending.classes.values()].map(({ workloads }) => ({ workloads, localUsage })),
  );
  const cursor = new QueueCursor(groups, orderingFor(settings));
  while (cursor.head) {
    yield cursor.head.workload;
    cursor.advance();
  }
}
