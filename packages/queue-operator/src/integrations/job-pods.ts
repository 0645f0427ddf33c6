// Which Pods run on a job's quota. A label finds them, and their owners decide.
import { QueueLabel, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  elapsed,
  hasEnded,
  hasLabel,
  isDeleting,
  metadataOf,
  patch,
  Pod,
  remove,
  stopPod,
  type KubeObject,
  type Use,
  type View,
  type Write,
} from '@headway-k8s/core';
import {
  heldAdmission,
  jobKindOf,
  otherManagerOf,
  REDIS_CLEANUP_DEADLINE_SECONDS,
  resultOf,
} from '@headway-k8s/jobs';
import { isSmall } from './grant/size.js';
import { groupOf, QueuedPod, takesQuota } from './pod-group.js';
import {
  lineageOf,
  owningJob,
  roleOf,
  type GenericJob,
  type Lineage,
  type Scope,
} from './scope.js';
import { byHoldOnQuota } from './workloads.js';

/** The Pods that lack the label, of which only the names, labels and owners are cached. */
const UnlabelledPod = metadataOf(Pod);

/** Most of a cluster's Pods have one of these controllers, or none, and so cannot be a job's. */
const NO_JOBS = [undefined, 'DaemonSet', 'Node', 'ReplicaSet'];

export const JOB_POD_USES: readonly Use[] = [
  { kind: Pod, watch: hasLabel(QueueLabel.podJobUid), verbs: ['patch', 'delete'] },
  {
    kind: UnlabelledPod,
    watch: { matchExpressions: [{ key: QueueLabel.podJobUid, operator: 'DoesNotExist' }] },
    project: [],
    keeps: (pod) => !NO_JOBS.includes(controllerOf(pod)?.kind),
  },
];

/** What controls a Pod. */
export interface PodOwner extends Lineage {
  /** Undefined if the controller is absent, gone, or no job. */
  readonly job?: GenericJob;
  /** Whether the controller is a job that is gone, so that the garbage collector deletes the Pod. */
  readonly isGone: boolean;
  /** Whether it is a cleanup that nothing may hold up. */
  readonly isSpared: boolean;
  /** Set for the members of a gated job. */
  readonly isMember?: boolean;
}

export interface JobPod {
  readonly pod: Pod;
  readonly owner: PodOwner;
}

/** The job that some Pods were started for, which may be gone. */
interface PodsQuery {
  readonly namespace: string | undefined;
  readonly uid: string;
  /** Whether it was deleted without its children, which then have no owner to tell them by. */
  readonly hasOrphans?: boolean;
}

/**
 * Whether a job cleans up after an owner whose deletion waits for it. Anyone can label a job so,
 * and it is therefore spared only while it is small and new.
 */
export function isSparedCleanup(cleanup: GenericJob, scope: Scope, view: View): boolean {
  const { jobKind, job } = cleanup;
  if (!jobKind.isCleanup?.(job) || !isSmall(cleanup)) return false;
  const owner = owningJob(job, scope, view);
  const isAwaited = owner ? isDeleting(owner.job) : !jobKindOf(controllerOf(job), scope.jobKinds);
  return (
    isAwaited && !elapsed(view, job.metadata.creationTimestamp, REDIS_CLEANUP_DEADLINE_SECONDS)
  );
}

function ownerOf(pod: Pod, scope: Scope, view: View): PodOwner {
  const job = owningJob(pod, scope, view);
  if (job) {
    return {
      job,
      isGone: false,
      isSpared: isSparedCleanup(job, scope, view),
      ...lineageOf(job, scope, view),
    };
  }
  const isGone = jobKindOf(controllerOf(pod), scope.jobKinds) !== undefined;
  return { ancestors: [], isGone, isSpared: false };
}

/** Whether Pods have a job's label only because their own job was copied from that one. */
function isOfAnotherJob(owner: PodOwner, { uid, hasOrphans }: PodsQuery, scope: Scope, view: View) {
  const root = owner.ancestors.at(-1) ?? owner.job;
  if (!root || owner.brokenBy || hasOrphans || root.job.metadata.uid === uid) return false;
  return !controllerOf(root.job) || roleOf(root, scope, view) === 'queued';
}

/** The Pods that have this job's label, whoever controls them, with those that have ended. */
export const labelledPods = (namespace: string | undefined, uid: string, view: View) =>
  view.list(Pod, { namespace, labels: { [QueueLabel.podJobUid]: uid } });

/**
 * A job's Pods that have not ended. A terminating Pod counts, as it still has its Node's resources.
 */
function livePods(query: PodsQuery, scope: Scope, view: View): JobPod[] {
  const { namespace, uid } = query;
  const owners = new Map<string | undefined, PodOwner | undefined>();
  const found: JobPod[] = [];
  for (const pod of labelledPods(namespace, uid, view)) {
    if (hasEnded(pod)) continue;
    const key = controllerOf(pod)?.uid;
    if (!owners.has(key)) {
      const owner = ownerOf(pod, scope, view);
      owners.set(key, isOfAnotherJob(owner, query, scope, view) ? undefined : owner);
    }
    const owner = owners.get(key);
    if (owner) found.push({ pod, owner });
  }
  return found;
}

/** A gated job's Pods are its members, whoever controls them. */
const OF_GROUP: PodOwner = { ancestors: [], isGone: false, isSpared: false, isMember: true };

export function podsOfJob(job: KubeObject, scope: Scope, view: View): JobPod[] {
  const members = groupOf(job)?.members.filter(takesQuota);
  if (members) return members.map((pod) => ({ pod, owner: OF_GROUP }));
  const { namespace, uid, finalizers } = job.metadata;
  return livePods({ namespace, uid, hasOrphans: finalizers?.includes('orphan') }, scope, view);
}

/** The Pods on a Workload's quota. `job` is undefined once that is gone. */
export function podsOfWorkload(
  workload: Workload,
  job: KubeObject | undefined,
  scope: Scope,
  view: View,
): JobPod[] {
  if (job) return podsOfJob(job, scope, view);
  const { namespace, labels } = workload.metadata;
  const owner = controllerOf(workload);
  const uid = owner?.uid ?? labels?.[QueueLabel.jobUid];
  return uid ? livePods({ namespace, uid, hasOrphans: !owner }, scope, view) : [];
}

/** The Workload of the job with this UID, which may be gone. */
export function workloadFor(uid: string | undefined, namespace: string | undefined, view: View) {
  return uid
    ? view
        .list(Workload, { namespace, labels: { [QueueLabel.jobUid]: uid } })
        .toSorted(byHoldOnQuota)[0]
    : undefined;
}

/** Whether a Workload's job was deleted without its children. */
export function hasOrphans(workload: Workload, scope: Scope, view: View): boolean {
  const finalizers = owningJob(workload, scope, view)?.job.metadata.finalizers;
  return !controllerOf(workload) || !!finalizers?.includes('orphan');
}

/**
 * Labels the Pods that a job controls with the UID of the job whose quota they run on. They lack it
 * if Kueue started that job, or if someone edited a template.
 */
export function labelPods(
  { metadata }: KubeObject,
  uid: string,
  scope: Scope,
  view: View,
): Write[] {
  // Without a cache these reads list a whole namespace, and only a write would come of them.
  if (view.watchedSince() === undefined) return [];
  const query = { namespace: metadata.namespace, controller: metadata.uid };
  const mislabelled = view.list(Pod, query).filter((pod) => {
    const label = pod.metadata.labels?.[QueueLabel.podJobUid];
    if (label === uid || hasEnded(pod)) return false;
    // An orphan's Pods stay on its former parent's quota until they stop.
    const former = workloadFor(label, metadata.namespace, view);
    return !(former && heldAdmission(former) && hasOrphans(former, scope, view));
  });
  // A Pod that is queued by a gate has a Workload of its own.
  const unlabelled = view
    .list(UnlabelledPod, query)
    .filter((pod) => !pod.metadata.labels?.[QueueLabel.managed]);
  return [...unlabelled, ...mislabelled].map((pod) => labelPod(pod, uid));
}

/** A patch of one label replaces no list, so the Pod's metadata is all that it needs. */
export function labelPod({ metadata }: KubeObject, uid: string): Write {
  return patch(Pod, { apiVersion: 'v1', kind: Pod.kind, metadata } as Pod, (draft) => {
    (draft.metadata.labels ??= {})[QueueLabel.podJobUid] = uid;
  });
}

/** Whether suspending a job would not stop this Pod, and nothing is due to delete it. */
export function isAbandoned({ pod, owner: { job: owner, isMember } }: JobPod): boolean {
  if (!owner) return isMember ?? !controllerOf(pod);
  const { jobKind, job } = owner;
  if (isDeleting(job)) return !job.metadata.finalizers?.includes('foregroundDeletion');
  // A tenant can add `managedBy` to a running job, whose operator then leaves its Pods alone.
  return resultOf(jobKind, job) !== undefined || otherManagerOf(jobKind, job) !== undefined;
}

/** Stops Pods and keeps their logs. One that has no Node has no log, and no kubelet to stop it. */
export function stopPods(pods: readonly JobPod[], why: string): Write[] {
  return pods.flatMap(({ pod, owner }) => {
    if (owner.isSpared || isDeleting(pod)) return [];
    const message = `Stopped Pod ${pod.metadata.name}. ${why}`;
    const options = { announce: [{ type: 'Normal', reason: 'StoppedPod', message }] } as const;
    if (owner.isMember) return [remove(QueuedPod, pod, options)];
    return pod.spec.nodeName ? stopPod(pod, options) : [remove(Pod, pod, options)];
  });
}
