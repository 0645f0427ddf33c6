// The controllers of the kinds that are held by a gate. Each finds an object's groups of Pods, and
// hands them to the one decision that all jobs get.
import {
  defineController,
  isDeleting,
  hasEnded,
  publishedWaits,
  progressing,
  settled,
  waiting,
} from '@headway-k8s/core';
import type { Controller, Outcome, Pod, View } from '@headway-k8s/core';
import { otherLeaderOf, QUEUED_PODS } from '../../integrations/gated/members.js';
import { parentSelector } from '../../integrations/gated/owner.js';
import {
  groupOfParent,
  isDecidedByParent,
  parentKindsIn,
  type ParentKind,
} from '../../integrations/gated/parents.js';
import { lonePod, podGroup } from '../../integrations/gated/plain-pods.js';
import { QueuedPod } from '../../integrations/pod-group.js';
import { asksForQueue, type Scope } from '../../integrations/scope.js';
import { PodAnnotation } from '@headway-k8s/api';
import { awaitsQuota, groupNameOf, frameworkName } from '@headway-k8s/jobs';
import type { JobDecision } from './context.js';
import { decideJob, usesOfJobs } from './controller.js';
import { gatedControls } from './stalls.js';

/** A member that is gated waits for what its group does. */
function outcomeBeside(pod: Pod, leader: Pod): Outcome {
  const wait = publishedWaits(leader, { notes: false }).find(
    ({ operator }) => operator === 'queue',
  );
  return wait && awaitsQuota(pod) && !isDeleting(pod)
    ? waiting(wait.reason, wait.message)
    : progressing;
}

function decidePod(pod: Pod, scope: Scope, view: View): JobDecision {
  const name = groupNameOf(pod);
  if (!name) return decideJob(lonePod(pod, view), scope, view);
  if (isDecidedByParent(pod, scope, view)) return { outcome: settled };
  const leader = otherLeaderOf(pod, view);
  if (leader) return { outcome: hasEnded(pod) ? settled : outcomeBeside(pod, leader) };
  const group = podGroup(pod.metadata.namespace, name, view);
  return group ? decideJob(group, scope, view) : { outcome: settled };
}

function podController(scope: Scope): Controller {
  return defineController({
    kind: QueuedPod,
    selector: QUEUED_PODS,
    uses: usesOfJobs(scope),
    decide: (pod, view) => decidePod(pod, scope, view),
    job(pod, view) {
      const name = groupNameOf(pod);
      if (name && (isDecidedByParent(pod, scope, view) || otherLeaderOf(pod, view)))
        return undefined;
      const gated = name ? podGroup(pod.metadata.namespace, name, view) : lonePod(pod, view);
      return gated && gatedControls([gated], view);
    },
  });
}

function parentController(parentKind: ParentKind, scope: Scope): Controller {
  const groupsOf = (parent: Parameters<ParentKind['indexes']>[0], view: View) => {
    const isOwn = parentKind
      .podSets(parent)
      .every(
        ({ template }) =>
          template.metadata?.annotations?.[PodAnnotation.parent] === frameworkName(parentKind.kind),
      );
    // A template without the mark makes Pods that have no gate, so no Workload could hold them.
    const isQueued = isOwn && asksForQueue(parent, scope);
    return (isQueued ? parentKind.indexes(parent, view) : []).map((index) =>
      groupOfParent(parentKind, parent, index, view),
    );
  };
  return defineController({
    kind: parentKind.kind,
    selector: parentSelector(scope),
    uses: usesOfJobs(scope),
    decide(parent, view) {
      const plans = groupsOf(parent, view).map((group) => decideJob(group, scope, view));
      const outcomes = plans.map(({ outcome }) => outcome);
      const waits = outcomes.filter((outcome) => outcome.state === 'waiting');
      return {
        outcome: waits.find(({ quiet }) => !quiet) ?? waits[0] ?? outcomes[0] ?? settled,
        writes: plans.flatMap(({ writes = [] }) => writes),
        confirm: plans.some(({ confirm }) => confirm),
      };
    },
    job: (parent, view) => gatedControls(groupsOf(parent, view), view),
  });
}

export function gatedControllers(scope: Scope): Controller[] {
  if (scope.gatedKinds.length === 0) return [];
  return [podController(scope), ...parentKindsIn(scope).map((one) => parentController(one, scope))];
}
