import { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { defineController, keyOf, settled, type Controller } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { isObstacle, OFFER_USES, offerThrough } from '../../model/queues/active-queue.js';
import { orderFor } from '../../model/workload/order.js';
import { linesIn } from '../../scheduler/pending/queue.js';
import { ALL_WORKLOADS, localQueueUsage } from '../../scheduler/quota/usage.js';
import { COUNTERS, inactiveOutcome, usageStatus, withActive } from './status.js';

export function localQueueController(settings: QueueSettings): Controller {
  const lines = linesIn(orderFor(settings));
  return defineController({
    kind: LocalQueue,
    uses: [ALL_WORKLOADS, ...OFFER_USES],
    counters: COUNTERS,
    decide(queue, view) {
      const { metadata, spec = {} } = queue;
      const offer = offerThrough(metadata.name, spec, view);
      const inactive = isObstacle(offer) ? offer : undefined;
      const quota = spec.clusterQueue ? view.spec(ClusterQueue, { name: spec.clusterQueue }) : {};
      return {
        outcome: inactive ? inactiveOutcome(inactive) : settled,
        status: {
          conditions: withActive(queue, inactive, view.now()),
          pendingWorkloads: view.bucket(lines, keyOf(metadata)).length,
          ...usageStatus(quota ?? {}, view.bucket(localQueueUsage, keyOf(metadata))),
        },
      };
    },
  });
}
