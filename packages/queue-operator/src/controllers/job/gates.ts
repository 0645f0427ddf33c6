// Lifts the gates of as many Pods as an admitted Workload has room for. That starts a gated job, lets
// a replacement join one, lets an elastic job grow, and sends each Pod to its domain.
import type { Workload } from '@headway-k8s/api';
import { draftOf, hasEnded, isDeleting, patch, Pod } from '@headway-k8s/core';
import type { Draft, View, Write } from '@headway-k8s/core';
import {
  awaitsQuota,
  hasQueueGate,
  heldAdmission,
  podSetNameOf,
  type Admission,
} from '@headway-k8s/jobs';
import { podSetNamer } from '../../integrations/elastic.js';
import { bySeniority } from '../../integrations/gated/plain-pods.js';
import { chargedIn, grantOf } from '../../integrations/grant/grant.js';
import { sizeExcess, sizeOf } from '../../integrations/grant/size.js';
import { isSparedCleanup, podsOfJob } from '../../integrations/job-pods.js';
import { groupOf, QueuedPod, takesQuota } from '../../integrations/pod-group.js';
import { deleteStrays, pinPods, removeGates } from '../../integrations/pod-sets/gates.js';
import { admitPod } from '../../integrations/pod-sets/inject.js';
import type { GenericJob, Scope } from '../../integrations/scope.js';
import { unhealthyHosts } from '../workload/topology.js';
import type { QueuedJobContext } from './context.js';

export interface Lifting {
  readonly writes: readonly Write[];
  /** The Pods that stay gated, though waiting will not help them, each with the end of a sentence. */
  readonly misfits: readonly { readonly pod: Pod; readonly why: string }[];
}

/** The Pods that wait for quota and get it now, each as it is to start. */
function admitPods(
  context: QueuedJobContext,
  workload: Workload,
  admission: Admission,
  pods: readonly Pod[],
  view: View,
) {
  const admitted = new Map<Pod, Draft<Pod>>();
  const misfits: Lifting['misfits'][number][] = [];
  const gated = pods.filter((pod) => awaitsQuota(pod) && !isDeleting(pod) && !hasEnded(pod));
  if (gated.length === 0) return { admitted, misfits };
  const group = groupOf(context.job);
  const grant = grantOf(workload, admission, context, view);
  const isCharged = chargedIn(admission, context.settings, view);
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
    if (why) misfits.push({ pod, why });
    else {
      free.set(name, room - 1);
      admitted.set(pod, started);
    }
  }
  return { admitted, misfits };
}

export function liftGates(context: QueuedJobContext, workload: Workload, view: View): Lifting {
  const { jobKind, job, scope } = context;
  const admission = heldAdmission(workload);
  if (!admission) return { writes: [], misfits: [] };
  const group = groupOf(job);
  const pods = group?.members ?? podsOfJob(job, scope, view).map(({ pod }) => pod);
  const { admitted, misfits } = admitPods(context, workload, admission, pods, view);
  const unplaced = pods.filter(
    (pod) => hasQueueGate(pod) && !awaitsQuota(pod) && !isDeleting(pod) && !hasEnded(pod),
  );
  const ranksOf = (name: string) =>
    jobKind.podSets(job).find((one) => podSetNameOf(one) === name)?.ranks;
  const due = [...admitted.keys(), ...unplaced];
  // A restart's Pods may come before the Node that failed it is replaced, and a pin is for good.
  const awaitsNode =
    due.length > 0 &&
    scope.settings.topology?.replacesNodes &&
    unhealthyHosts(
      workload,
      admission,
      context,
      pods.filter((pod) => !hasEnded(pod)),
      scope,
      view,
    ).length > 0;
  const { starting, strays } = pinPods(
    workload,
    pods,
    awaitsNode ? [] : due,
    podSetNamer(context),
    ranksOf,
  );

  const kind = group ? QueuedPod : Pod;
  const message = `Admitted by ClusterQueue ${admission.clusterQueue}.`;
  const announce =
    group?.origin === 'pod' ? [{ type: 'Normal', reason: 'Started', message } as const] : [];
  const lifting = [...starting].map(([pod, selector]) => {
    const start = (draft: Draft<Pod>) =>
      removeGates(Object.assign(draft, admitted.get(pod)), selector);
    return patch(kind, pod, start, { announce, refusedAs: 'FailedToStart' });
  });
  return { writes: [...lifting, ...deleteStrays(kind, strays)], misfits };
}

/** A cleanup is made from its owner's template, gates and all, and nothing may hold it up. */
export function liftCleanupGates(cleanup: GenericJob, scope: Scope, view: View): Write[] {
  if (!isSparedCleanup(cleanup, scope, view)) return [];
  const { namespace, uid } = cleanup.job.metadata;
  return view
    .list(Pod, { namespace, controller: uid })
    .filter(hasQueueGate)
    .map((pod) => patch(Pod, pod, (draft) => removeGates(draft)));
}
