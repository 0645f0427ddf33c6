import type { Workload } from '@headway-k8s/api';
import { describeAmounts, readAmounts, type View } from '@headway-k8s/core';
import { heldAdmission, type Admission } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isWait, resolveQueueName } from '../../model/queues/active-queue.js';
import { readShape } from '../../model/requests/shape.js';
import { amountAt } from '../quota/flavor-resource.js';
import { requestsIn, totalOf, type PodSetRequest } from './request.js';

type Assignment = Admission['podSetAssignments'][number];

function whyOutdated(
  podSet: PodSetRequest,
  { resourceUsage, flavors = {} }: Partial<Assignment> = {},
): string | undefined {
  const needed = totalOf(podSet);
  const granted = readAmounts(resourceUsage);
  const resources = [...needed.keys(), ...granted.keys()];
  if (resources.some((name) => amountAt(needed, name) !== amountAt(granted, name))) {
    const [now, then] = [needed, granted].map((amounts) => describeAmounts(amounts) || 'nothing');
    return `Pod set ${podSet.name} now needs ${now ?? ''}, and was granted ${then ?? ''}.`;
  }
  for (const group of podSet.groups) {
    const unsuited = [...group.perPod.keys()]
      .map((resource) => flavors[resource])
      .find((given) => given && !group.flavors.some(({ name }) => name === given));
    if (unsuited) return `Pod set ${podSet.name} can no longer have flavor ${unsuited}.`;
  }
  return undefined;
}

/**
 * Why the Pods that a Workload would get now differ from those that its quota was reserved for. A
 * RuntimeClass, a LimitRange or a flavor can be edited between the reservation and the start.
 */
export function whyAdmissionIsOutdated(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): string | undefined {
  const { namespace = '' } = workload.metadata;
  const admission = heldAdmission(workload);
  const clusterQueue = resolveQueueName(namespace, workload.spec?.queueName, view);
  if (isWait(clusterQueue) || clusterQueue.name !== admission?.clusterQueue) return undefined;

  const assignmentOf = (podSet: { readonly name: string }) =>
    admission.podSetAssignments.find(({ name }) => name === podSet.name);
  const shape = readShape({ spec: workload.spec }).map((podSet) => ({
    ...podSet,
    count: assignmentOf(podSet)?.count ?? podSet.count,
  }));
  const request = requestsIn(namespace, clusterQueue, view, settings)(shape);
  if (isWait(request)) return request.message;
  return request.map((podSet) => whyOutdated(podSet, assignmentOf(podSet))).find(Boolean);
}
