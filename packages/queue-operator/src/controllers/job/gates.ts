// Lifts the gates of as many Pods as an admitted Workload has room for. That starts a gated job, lets
// a replacement join one, and lets an elastic job grow.
import { QueueGate, type Workload } from '@headway-k8s/api';
import { draftOf, hasEnded, isDeleting, patch, Pod } from '@headway-k8s/core';
import type { Draft, View, Write } from '@headway-k8s/core';
import { awaitsQuota, hasGate, heldAdmission } from '@headway-k8s/jobs';
import { podSetNamer } from '../../integrations/elastic.js';
import { bySeniority } from '../../integrations/gated/plain-pods.js';
import { chargedIn, grantOf } from '../../integrations/grant/grant.js';
import { sizeExcess, sizeOf } from '../../integrations/grant/size.js';
import { isSparedCleanup, podsOfJob } from '../../integrations/job-pods.js';
import { groupOf, QueuedPod, takesQuota } from '../../integrations/pod-group.js';
import { admitPod } from '../../integrations/pod-sets/inject.js';
import type { GenericJob, Scope } from '../../integrations/scope.js';
import type { QueuedJobContext } from './context.js';

export interface Lifting {
  readonly writes: readonly Write[];
  /** The Pods that stay gated, though waiting will not help them, each with the end of a sentence. */
  readonly misfits: readonly { readonly pod: Pod; readonly why: string }[];
}

const OWN_GATES: readonly string[] = Object.values(QueueGate);

function removeGates({ spec }: Draft<Pod>): void {
  const others = spec.schedulingGates?.filter(({ name }) => !OWN_GATES.includes(name));
  spec.schedulingGates = others?.length ? others : undefined;
}

export function liftGates(context: QueuedJobContext, workload: Workload, view: View): Lifting {
  const { job, scope, settings } = context;
  const group = groupOf(job);
  const pods = group?.members ?? podsOfJob(job, scope, view).map(({ pod }) => pod);
  const gated = pods.filter((pod) => awaitsQuota(pod) && !isDeleting(pod) && !hasEnded(pod));
  const admission = heldAdmission(workload);
  if (gated.length === 0 || !admission) return { writes: [], misfits: [] };

  const grant = grantOf(workload, admission, context, view);
  const isCharged = chargedIn(admission, settings, view);
  const podSetOf = podSetNamer(context);
  // A Pod that is stopping still has its Node, so its replacement waits for it.
  const free = new Map<string | undefined, number>(
    [...grant].map(([name, { count }]) => [name, count]),
  );
  const stopping = new Set<string | undefined>();
  for (const pod of pods.filter(takesQuota)) {
    free.set(podSetOf(pod), (free.get(podSetOf(pod)) ?? 0) - 1);
    if (isDeleting(pod)) stopping.add(podSetOf(pod));
  }

  const writes: Write[] = [];
  const misfits: Lifting['misfits'][number][] = [];
  const message = `Admitted by ClusterQueue ${admission.clusterQueue}.`;
  for (const pod of gated.sort(bySeniority)) {
    const name = podSetOf(pod) ?? '';
    const granted = grant.get(name);
    const room = free.get(name) ?? 0;
    if (granted && room <= 0) {
      if (group && !stopping.has(name))
        misfits.push({ pod, why: `is one more than the ${granted.count} of pod set ${name}` });
      continue;
    }
    const started = draftOf(pod);
    // Any other job's Pods are made by its operator, and are judged once they run.
    const why = granted
      ? ((group && sizeExcess(sizeOf(pod.spec), granted.size(), isCharged)) ??
        admitPod(started, name, workload, view))
      : 'is of none of its pod sets';
    if (why) {
      misfits.push({ pod, why });
      continue;
    }
    removeGates(started);
    free.set(name, room - 1);
    const announce =
      group?.origin === 'pod' ? [{ type: 'Normal', reason: 'Started', message } as const] : [];
    const options = { announce, refusedAs: 'FailedToStart' } as const;
    writes.push(
      patch(group ? QueuedPod : Pod, pod, (draft) => Object.assign(draft, started), options),
    );
  }
  return { writes, misfits };
}

/** A cleanup is made from its owner's template, gates and all, and nothing may hold it up. */
export function liftCleanupGates(cleanup: GenericJob, scope: Scope, view: View): Write[] {
  if (!isSparedCleanup(cleanup, scope, view)) return [];
  const { namespace, uid } = cleanup.job.metadata;
  return view
    .list(Pod, { namespace, controller: uid })
    .filter((pod) => OWN_GATES.some((gate) => hasGate(pod, gate)))
    .map((pod) => patch(Pod, pod, removeGates));
}
