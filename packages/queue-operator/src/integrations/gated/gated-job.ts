// A group of Pods as a job that the one reconciler can read: suspended while no member is past its
// gate, and with pod sets, readiness and a result that follow from its members.
import { QueueAnnotation, Workload } from '@headway-k8s/api';
import {
  isPodReady,
  type Kind,
  type KubeObject,
  type PodTemplateSpec,
  type View,
} from '@headway-k8s/core';
import { defineJobKind, GATED_KINDS, type JobKind, type PodRanks } from '@headway-k8s/jobs';
import { GROUP, takesQuota, type PodGroup } from '../pod-group.js';
import type { GenericJob } from '../scope.js';
import { fillsPlace, hasSucceeded } from './members.js';

export interface GatedPodSet {
  readonly name: string;
  readonly count: number;
  readonly template: PodTemplateSpec;
  readonly ranks?: PodRanks;
}

export interface GatedResult {
  readonly phase: 'Succeeded' | 'Failed';
  readonly message: string;
}

interface GatedJob extends KubeObject {
  readonly spec: {
    readonly suspend: boolean;
    readonly podSets: readonly (GatedPodSet & { readonly reclaimable?: number })[];
  };
  readonly status: Partial<GatedResult> & { readonly isReady: boolean };
}

const endingIn = (phase: GatedResult['phase']) => ({
  succeeded: phase === 'Succeeded',
  when: [{ path: ['status', 'phase'], values: [phase] }],
  details: { message: ['status', 'message'] },
});

const describe = (kind: Kind) =>
  defineJobKind<GatedJob>({
    kind: kind as Kind<GatedJob>,
    endings: [endingIn('Succeeded'), endingIn('Failed')],
    isRunning: ({ status }) => status.isReady,
    suspendPath: ['spec', 'suspend'],
    podSets: ({ spec }) =>
      spec.podSets.map(({ name, count, reclaimable, ranks }, index) => ({
        ranks,
        name,
        count,
        reclaimable,
        path: ['spec', 'podSets', index, 'template'],
      })),
    podSelectors: () => [],
    podLabels: [],
    isActive: () => false,
    podsReady: ({ status }) => status.isReady,
  });

const DESCRIPTIONS = new Map(GATED_KINDS.map((kind) => [kind.kind, describe(kind)]));

/** The Workload that has a group's name, unless it was made for something else. */
export function groupWorkload(namespace: string | undefined, name: string, view: View) {
  const found = view.get(Workload, { namespace, name });
  const isOfGroup = found?.metadata.annotations?.[QueueAnnotation.isGroup] === 'true';
  return { workload: isOfGroup ? found : undefined, isNameTaken: !!found && !isOfGroup };
}

export interface GatedJobParts extends Omit<PodGroup, 'absent'> {
  /** The object whose labels say how it is queued, and on which its waits show. */
  readonly subject: KubeObject;
  /** What a new Workload would be made from. Undefined if the members cannot tell. */
  readonly podSets: readonly GatedPodSet[] | undefined;
  readonly ranksOf: (podSet: string) => PodRanks | undefined;
  /** How many Pods it lacks, while it has no pod sets. */
  readonly lacking?: number;
  /** Set if its Workload may be queued while most of its Pods do not exist yet. */
  readonly isAdmittedAhead?: boolean;
  readonly result?: GatedResult;
}

export function gatedJob(parts: GatedJobParts): GenericJob {
  const { subject, members, workload, podSetOf, isServing, origin } = parts;
  const suspend = !members.some(takesQuota);
  // A Pod past its gate has its flavor's selector, and cannot be queued anew. So its Workload stands.
  const stored = workload?.spec?.podSets;
  const described = (suspend ? (parts.podSets ?? stored) : (stored ?? parts.podSets)) ?? [];

  const tally = new Map(
    described.map(({ name }) => [name, { present: 0, ready: 0, succeeded: 0 }]),
  );
  for (const pod of members) {
    const counts = fillsPlace(pod, isServing) && tally.get(podSetOf(pod));
    if (!counts) continue;
    counts.present++;
    if (hasSucceeded(pod)) counts.succeeded++;
    else if (isPodReady(pod)) counts.ready++;
  }
  const podSets = described.map(({ name, count, template }) => {
    const { present = 0, ready = 0, succeeded = 0 } = tally.get(name) ?? {};
    const reclaimable = origin === 'group' && !isServing ? Math.min(count, succeeded) : undefined;
    const absent = Math.max(0, (parts.isAdmittedAhead ? Math.min(1, count) : count) - present);
    const ranks = parts.ranksOf(name);
    return {
      name,
      count,
      template,
      ranks,
      reclaimable,
      absent,
      isReady: ready + succeeded >= count,
    };
  });

  const absent = podSets.reduce(
    (sum, one) => sum + one.absent,
    podSets.length > 0 ? 0 : (parts.lacking ?? 0),
  );
  const topologyRequests =
    described === stored
      ? new Map(stored.map(({ name, topologyRequest }) => [name, topologyRequest]))
      : undefined;
  const { apiVersion, kind, metadata } = subject;
  const job: GatedJob & { readonly [GROUP]: PodGroup } = {
    apiVersion,
    kind,
    metadata,
    spec: { suspend, podSets },
    status: { ...parts.result, isReady: podSets.every(({ isReady }) => isReady) },
    [GROUP]: { ...parts, topologyRequests, absent: origin === 'group' ? absent : 0 },
  };
  return { jobKind: DESCRIPTIONS.get(kind) as JobKind, job };
}
