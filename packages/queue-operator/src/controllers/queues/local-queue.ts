import { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { defineController, keyOf, settled, type Controller } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { ACTIVE_QUEUE_USES, isWait, resolveLocalQueue } from '../../model/queues/active-queue.js';
import { orderingFor } from '../../model/workload/order.js';
import { sampledUsage, usageSharingIn } from '../../scheduler/pending/local-usage.js';
import { pendingQueues } from '../../scheduler/pending/queue.js';
import { ALL_WORKLOADS, localQueueUsage } from '../../scheduler/quota/usage.js';
import { COUNTERS, inactiveOutcome, usageStatus, withActive } from './status.js';

export function localQueueController(settings: QueueSettings): Controller {
  const pending = pendingQueues(orderingFor(settings));
  return defineController({
    kind: LocalQueue,
    uses: [ALL_WORKLOADS, ...ACTIVE_QUEUE_USES],
    counters: COUNTERS,
    decide(queue, view) {
      const { metadata, spec = {} } = queue;
      const clusterQueue = resolveLocalQueue(metadata.name, spec, view);
      const inactive = isWait(clusterQueue) ? clusterQueue : undefined;
      const quota = spec.clusterQueue ? view.spec(ClusterQueue, { name: spec.clusterQueue }) : {};
      const sharing = usageSharingIn(quota, settings);
      return {
        outcome: inactive ? inactiveOutcome(inactive) : settled,
        status: {
          conditions: withActive(queue, inactive, view.now()),
          pendingWorkloads: view.bucket(pending, keyOf(metadata)).length,
          fairSharing: sharing && sampledUsage(queue, sharing, view),
          ...usageStatus(quota ?? {}, view.bucket(localQueueUsage, keyOf(metadata))),
        },
      };
    },
  });
}
