// The series in which GPU-seconds are counted.
import type { Workload } from '@headway-k8s/api';
import type { CounterAmount, Labels } from '@headway-k8s/core';
import { GPU_SECONDS, LOST_GPU_SECONDS, tallyParts, type Tally } from '@headway-k8s/jobs';

const WHERE = ['namespace', 'queue', 'cluster_queue', 'flavor'];

export const GPU_COUNTERS = [
  {
    name: GPU_SECONDS,
    help: 'GPU-seconds that Workloads have reserved. Each is in exactly one state.',
    labels: [...WHERE, 'state', 'reason'],
  },
  {
    name: LOST_GPU_SECONDS,
    help: 'The running GPU-seconds whose run ended in a failure or a preemption.',
    labels: [...WHERE, 'cause'],
  },
];

export function amountsOf(
  { metadata: { namespace = '' }, spec }: Workload,
  { seconds = {}, lost = {} }: { readonly seconds?: Tally; readonly lost?: Tally },
): CounterAmount[] {
  const amounts = (counter: string, tally: Tally) =>
    Object.entries(tally).map(([key, value]) => {
      const { clusterQueue, flavor, what, reason } = tallyParts(key);
      const where = {
        namespace,
        queue: spec?.queueName ?? '',
        cluster_queue: clusterQueue,
        flavor,
      };
      const own: Labels = counter === GPU_SECONDS ? { state: what, reason } : { cause: what };
      return { counter, labels: { ...where, ...own }, value };
    });
  return [...amounts(GPU_SECONDS, seconds), ...amounts(LOST_GPU_SECONDS, lost)];
}
