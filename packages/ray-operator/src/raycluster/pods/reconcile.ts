// Brings a valid, unsuspended cluster's Pods into line with its spec.
import { RayAnnotation } from '@headway-k8s/api';
import { isDeleting, patch, Pod, trueCondition, waiting } from '@headway-k8s/core';
import type { Outcome, Write } from '@headway-k8s/core';
import { HEAD_GROUP } from '../../cluster-spec/names.js';
import { specHash, stampedHash, stampOf } from '../../cluster-spec/spec-hash.js';
import { isTrue, podSpecOf, type Group } from '../../cluster-spec/spec.js';
import { missingAccount } from '../auxiliary/autoscaler.js';
import { headPod, workerPod } from '../template/ray-pod.js';
import { headsOf, planHead } from './head.js';
import { createPods, removePods, type GroupPlan, type Pass } from './plan.js';
import { groupNameOf, isHead } from './pod-state.js';
import { recordsOf, storeRecords } from './record.js';
import { planWorkers } from './workers.js';

export interface Upkeep {
  readonly writes: readonly Write[];
  /** Why Pods that should exist do not. */
  readonly failure?: Outcome;
}

/** Undefined unless the cluster is being restarted. The head is the evidence, so it goes last. */
function restart({ cluster, pods }: Pass, head: Pod): Write[] | undefined {
  if ((stampedHash(head) ?? specHash(cluster.spec)) === specHash(cluster.spec)) return undefined;
  const left = pods.filter((pod) => !isDeleting(pod));
  const workers = left.filter((pod) => !isHead(pod));
  return removePods(
    workers.length > 0 ? workers : left,
    'The spec has changed, and upgradeStrategy is Recreate.',
  );
}

function adopt({ cluster }: Pass, head: Pod): Write[] {
  if (stampedHash(head) || isDeleting(head)) return [];
  return [
    patch(Pod, head, ({ metadata }) => {
      metadata.annotations = { ...metadata.annotations, ...stampOf(cluster.spec) };
    }),
  ];
}

function lostForGood({ cluster: { metadata, status } }: Pass): Outcome | undefined {
  const wasProvisioned = trueCondition(status?.conditions, 'RayClusterProvisioned');
  if (!wasProvisioned || !isTrue(metadata.annotations?.[RayAnnotation.noHeadRestart]))
    return undefined;
  return waiting(
    'HeadPodLost',
    `The head Pod is gone, and the annotation ${RayAnnotation.noHeadRestart} forbids another.`,
  );
}

function birthsOf(pass: Pass, group: Group, { births }: GroupPlan): Write[] {
  const { cluster, settings } = pass;
  if ('groupName' in group)
    return createPods(pass, group.groupName, workerPod(cluster, settings, group), births);
  const pod = headPod(cluster, settings);
  Object.assign(pod.metadata.annotations, stampOf(cluster.spec));
  return createPods(pass, HEAD_GROUP, pod, births);
}

/** While `isHeld`, Pods go but none come. */
export function keepPods(pass: Pass, isHeld: boolean): Upkeep {
  const { view, cluster, pods } = pass;
  const { headGroupSpec, workerGroupSpecs = [], upgradeStrategy } = cluster.spec;
  const [head] = headsOf(pods, cluster);
  const recreates = head && upgradeStrategy?.type === 'Recreate';
  const restarting = recreates && restart(pass, head);
  if (restarting) return { writes: restarting };
  const lost = head ? undefined : lostForGood(pass);
  if (lost) return { writes: [], failure: lost };

  const stored = recordsOf(cluster);
  const plans = [
    { key: 'head', group: headGroupSpec, plan: planHead(pass, stored['head'] ?? {}) },
    ...workerGroupSpecs.map((group) => {
      const key = `worker/${group.groupName}`;
      return { key, group, plan: planWorkers(pass, group, stored[key] ?? {}) };
    }),
  ];
  const growing = plans
    .filter(({ plan }) => !isHeld && plan.births.length > 0)
    .map((one) => ({
      ...one,
      missing: missingAccount(view, cluster, podSpecOf(one.group).serviceAccountName),
    }));
  // Workers would hold their Nodes for a head that cannot come.
  const isHeadless = growing.some(({ key, missing }) => key === 'head' && missing);
  const known = new Set(workerGroupSpecs.map(({ groupName }) => groupName));
  const strays = pods.filter(
    (pod) => !isHead(pod) && !isDeleting(pod) && !known.has(groupNameOf(pod)),
  );
  return {
    writes: [
      storeRecords(cluster, Object.fromEntries(plans.map(({ key, plan }) => [key, plan.record]))),
      ...(recreates ? adopt(pass, head) : []),
      ...plans.flatMap(({ plan }) => plan.removals),
      ...removePods(strays, 'The spec no longer has the group.'),
      ...growing.flatMap(({ group, plan, missing }) =>
        missing || isHeadless ? [] : birthsOf(pass, group, plan),
      ),
    ],
    failure: [
      ...growing.map(({ missing }) => missing),
      ...plans.map(({ plan }) => plan.failing),
    ].find(Boolean),
  };
}
