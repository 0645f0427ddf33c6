// Brings a valid, unsuspended cluster's Pods into line with its spec.
import { RayAnnotation } from '@headway-k8s/api';
import { isDeleting, patch, Pod, trueCondition, waiting } from '@headway-k8s/core';
import type { Outcome, Write } from '@headway-k8s/core';
import { childName } from '../../cluster-spec/child-name.js';
import { HEAD_GROUP } from '../../cluster-spec/names.js';
import { annotatedHash, hashAnnotations, specHash } from '../../cluster-spec/spec-hash.js';
import { isTrue, podSpecOf, type GroupSpec } from '../../cluster-spec/spec.js';
import { missingAccount } from '../auxiliary/autoscaler.js';
import { headPod, workerPod } from '../template/ray-pod.js';
import { headsOf, planHead } from './head.js';
import { createPods, removePods, type GroupPlan, type RayClusterContext } from './plan.js';
import { groupNameOf, isHead } from './pod-state.js';
import { recordsOf, storeRecords } from './record.js';
import { planWorkers } from './workers.js';

interface PodChanges {
  readonly writes: readonly Write[];
  /** Why Pods that should exist do not. */
  readonly failure?: Outcome;
}

/**
 * The deletions of a Recreate upgrade, if one is due. The head carries the old spec's hash, so it
 * goes last.
 */
function restart({ cluster, pods }: RayClusterContext, head: Pod): Write[] | undefined {
  if ((annotatedHash(head) ?? specHash(cluster.spec)) === specHash(cluster.spec)) return undefined;
  const left = pods.filter((pod) => !isDeleting(pod));
  const workers = left.filter((pod) => !isHead(pod));
  return removePods(
    workers.length > 0 ? workers : left,
    'The spec has changed, and upgradeStrategy is Recreate.',
  );
}

function adopt({ cluster }: RayClusterContext, head: Pod): Write[] {
  if (annotatedHash(head) || isDeleting(head)) return [];
  return [
    patch(Pod, head, ({ metadata }) => {
      metadata.annotations = { ...metadata.annotations, ...hashAnnotations(cluster.spec) };
    }),
  ];
}

function headLostWait({ cluster: { metadata, status } }: RayClusterContext): Outcome | undefined {
  const wasProvisioned = trueCondition(status?.conditions, 'RayClusterProvisioned');
  if (!wasProvisioned || !isTrue(metadata.annotations?.[RayAnnotation.noHeadRestart]))
    return undefined;
  return waiting(
    'HeadPodLost',
    `The head Pod is gone, and the annotation ${RayAnnotation.noHeadRestart} forbids another.`,
  );
}

function createGroupPods(
  context: RayClusterContext,
  group: GroupSpec,
  { creations }: GroupPlan,
): Write[] {
  const { view, cluster, settings } = context;
  if ('groupName' in group)
    return createPods(context, group.groupName, workerPod(cluster, settings, group), creations);
  const pod = headPod(cluster, settings);
  if (settings.fixedHeadName && pod.metadata.name)
    pod.metadata.name = childName(view, Pod, cluster, pod.metadata.name);
  Object.assign(pod.metadata.annotations, hashAnnotations(cluster.spec));
  return createPods(context, HEAD_GROUP, pod, creations);
}

/** Creates and deletes the cluster's Pods. While `isBlocked`, it only deletes. */
export function reconcilePods(context: RayClusterContext, isBlocked: boolean): PodChanges {
  const { view, cluster, pods } = context;
  const { headGroupSpec, workerGroupSpecs = [], upgradeStrategy } = cluster.spec;
  const [head] = headsOf(pods, cluster);
  const recreates = head && upgradeStrategy?.type === 'Recreate';
  const restarting = recreates && restart(context, head);
  if (restarting) return { writes: restarting };
  const lost = head ? undefined : headLostWait(context);
  if (lost) return { writes: [], failure: lost };

  const stored = recordsOf(cluster);
  const plans = [
    { key: 'head', group: headGroupSpec, plan: planHead(context, stored['head'] ?? {}) },
    ...workerGroupSpecs.map((group) => {
      const key = `worker/${group.groupName}`;
      return { key, group, plan: planWorkers(context, group, stored[key] ?? {}) };
    }),
  ];
  const growing = plans
    .filter(({ plan }) => !isBlocked && plan.creations.length > 0)
    .map((one) => ({
      ...one,
      missing: missingAccount(view, cluster, podSpecOf(one.group).serviceAccountName),
    }));
  // No worker is created while the head cannot be, as it would hold a Node for nothing.
  const isHeadBlocked = growing.some(({ key, missing }) => key === 'head' && missing);
  const known = new Set(workerGroupSpecs.map(({ groupName }) => groupName));
  const ofRemovedGroups = pods.filter(
    (pod) => !isHead(pod) && !isDeleting(pod) && !known.has(groupNameOf(pod)),
  );
  return {
    writes: [
      storeRecords(cluster, Object.fromEntries(plans.map(({ key, plan }) => [key, plan.record]))),
      ...(recreates ? adopt(context, head) : []),
      ...plans.flatMap(({ plan }) => plan.removals),
      ...removePods(ofRemovedGroups, 'The spec no longer has the group.'),
      ...growing.flatMap(({ group, plan, missing }) =>
        missing || isHeadBlocked ? [] : createGroupPods(context, group, plan),
      ),
    ],
    failure: [
      ...growing.map(({ missing }) => missing),
      ...plans.map(({ plan }) => plan.failing),
    ].find(Boolean),
  };
}
