import type { Container, Draft, PodSpec } from '@headway-k8s/core';
import { containerOf, NODE, upsert, type CheckedReplicatedJob } from '@headway-k8s/jobs';

type Volume = Draft<NonNullable<PodSpec['volumes']>[number]>;
type Mount = Draft<NonNullable<Container['volumeMounts']>[number]>;

/** Adds a volume to a replicated job's Pods, and mounts it in their container `node`. */
export function mountVolume(
  replicated: Draft<CheckedReplicatedJob>,
  volume: Volume,
  mount: Omit<Mount, 'name'>,
): void {
  const pod = replicated.template.spec.template.spec;
  pod.volumes = upsert(pod.volumes, [volume], 'name');
  const container = containerOf(replicated, NODE);
  const mounts = [{ name: volume.name, ...mount }];
  if (container) container.volumeMounts = upsert(container.volumeMounts, mounts, 'mountPath');
}
