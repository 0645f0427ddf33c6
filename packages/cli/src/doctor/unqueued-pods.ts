// Pods that run outside quota where every Pod is meant to be queued. The queue never stops one, as it
// cannot gate a Pod that already exists.
import { LocalQueue, QueueLabel } from '@headway-k8s/api';
import { byName, controllerOf, hasEnded, Pod } from '@headway-k8s/core';
import type { Instance } from '@headway-k8s/core/internal';
import { counted, refOf } from '@headway-k8s/inspect';
import { gpusHeld, jobKindOf } from '@headway-k8s/jobs';
import type { DoctorContext } from './context.js';
import type { Finding } from './report.js';

const UNQUEUED = {
  matchExpressions: [QueueLabel.managed, QueueLabel.podSet].map((key) => ({
    key,
    operator: 'DoesNotExist',
  })),
};

async function findingsIn(
  context: DoctorContext,
  namespace: string | undefined,
): Promise<Finding[]> {
  const { found } = await context.list(Pod, { namespace, labels: UNQUEUED });
  const holding = found
    .filter((pod) => !hasEnded(pod) && !jobKindOf(controllerOf(pod)) && gpusHeld([pod], []) > 0)
    .sort(byName);
  const [first] = holding;
  if (!first) return [];
  const message = `Its namespace has a default LocalQueue, but ${counted(holding.length, 'Pod')} there, with ${counted(gpusHeld(holding, []), 'GPU')}, will run on outside quota. Put the label ${QueueLabel.queueName} on what makes them, and list its kind in integrations.frameworks.`;
  return [{ level: 'problem', about: 'support', object: refOf(first), message }];
}

export async function unqueuedPodFindings(context: DoctorContext, { settings }: Instance) {
  const selection = { namespace: settings.namespace, fields: { 'metadata.name': 'default' } };
  const { found } = await context.list(LocalQueue, selection);
  const each = await Promise.all(
    found.map(({ metadata }) => findingsIn(context, metadata.namespace)),
  );
  return each.flat();
}
