import { ClusterQueue, Cohort } from '@headway-k8s/api';
import { defineController, settled, type Controller, type View } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { whyUnusable } from '../../model/queues/cohort-ancestry.js';
import { Forest } from '../../scheduler/quota/cohort-trees.js';
import { shareOf, weightedShare } from '../../scheduler/quota/fair-sharing.js';
import { Books } from '../../scheduler/quota/usage-tree.js';
import { ALL_WORKLOADS, clusterQueueUsage } from '../../scheduler/quota/usage.js';

function shareStatus(name: string, view: View) {
  const forest = new Forest(view);
  const cohort = forest.cohort(name);
  if (!cohort?.parent) return { weightedShare: 0 };
  const books = new Books();
  for (const queue of forest.queues()) {
    const member = forest.memberFor(queue);
    if (!member.path.includes(cohort)) continue;
    books.add(member, view.bucket(clusterQueueUsage, member.name).reserved.totals);
  }
  return { weightedShare: weightedShare(shareOf(cohort, books)) };
}

export function cohortController({ fairSharing }: QueueSettings): Controller {
  return defineController({
    kind: Cohort,
    uses: [ALL_WORKLOADS, { kind: ClusterQueue, watch: true }],
    counters: ['fairSharing'],
    decide({ metadata: { name } }, view) {
      const fault = whyUnusable(name, view);
      const message = `Its queues admit nothing, as ${fault?.message ?? ''}.`;
      return {
        outcome: fault ? { state: 'waiting', ...fault, message } : settled,
        status: { fairSharing: fairSharing && shareStatus(name, view) },
      };
    },
  });
}
