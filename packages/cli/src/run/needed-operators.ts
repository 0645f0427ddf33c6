import { crds, QueueLabel, type OperatorName } from '@headway-k8s/api';
import { OPERATOR_NAMES } from '@headway-k8s/inspect';
import { jobKindOf } from '@headway-k8s/jobs';
import type { FileObject } from '../manifests/read.js';

/** The operators that serve the API groups of these objects and their children, and the queue if one asks for it. */
export function neededOperators(entries: readonly FileObject[], hasQueue = false): OperatorName[] {
  const groups = new Set(
    entries.flatMap(({ object }) => [
      object.apiVersion.split('/')[0],
      ...(jobKindOf(object)?.children ?? []).map(({ kind }) => kind.group),
    ]),
  );
  const isQueued =
    hasQueue || entries.some(({ object }) => object.metadata.labels?.[QueueLabel.queueName]);
  return OPERATOR_NAMES.filter(
    (name) =>
      (name === 'queue' && isQueued) || crds([name]).some(({ spec }) => groups.has(spec.group)),
  );
}
