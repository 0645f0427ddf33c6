import { ClusterQueue, Cohort } from '@headway-k8s/api';
import { defineController, settled, type Controller, type View } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { whyCohortUnusable } from '../../model/queues/cohort-ancestry.js';
import { Capacity } from '../../scheduler/quota/capacity.js';
import { CohortTrees } from '../../scheduler/quota/cohort-trees.js';
import { shareOf, weightedShare } from '../../scheduler/quota/fair-sharing.js';
import { ALL_WORKLOADS, reservedUsage } from '../../scheduler/quota/usage.js';

function shareStatus(name: string, view: View) {
  const trees = new CohortTrees(view);
  const cohort = trees.cohort(name);
  if (!cohort?.parent) return { weightedShare: 0 };
  const usage = [...trees.queues()]
    .map((queue) => trees.nodeFor(queue))
    .filter((node) => node.path.includes(cohort))
    .map((node) => reservedUsage(node, view));
  return { weightedShare: weightedShare(shareOf(cohort, new Capacity(usage))) };
}

export function cohortController({ fairSharing }: QueueSettings): Controller {
  return defineController({
    kind: Cohort,
    uses: [ALL_WORKLOADS, { kind: ClusterQueue, watch: true }],
    counters: ['fairSharing'],
    decide({ metadata: { name } }, view) {
      const fault = whyCohortUnusable(name, view);
      const message = `Its queues admit nothing, as ${fault?.message ?? ''}.`;
      return {
        outcome: fault ? { state: 'waiting', ...fault, message } : settled,
        status: { fairSharing: fairSharing && shareStatus(name, view) },
      };
    },
  });
}
