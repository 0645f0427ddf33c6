import { Workload } from '@headway-k8s/api';
import { controllerOf, keyOf } from '@headway-k8s/core';

/** Names a Workload by its job, which is what people know. */
export function titleOf(workload: Workload): string {
  const { kind, name } = controllerOf(workload) ?? { ...workload.metadata, kind: Workload.kind };
  return `${kind} ${keyOf({ name, namespace: workload.metadata.namespace })}`;
}
