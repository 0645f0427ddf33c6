import { RayLabel } from '@headway-k8s/api';
import type { Container, Draft, PodSpec } from '@headway-k8s/core';
import type { EnvVar } from '@headway-k8s/jobs';
import { variableOf } from './spec.js';

/** KubeRay and this operator both set this in a Pod's Ray container, and in no other. */
export const START_COMMAND_VARIABLE = 'KUBERAY_GEN_RAY_START_CMD';

export function bash({ loginShell }: { readonly loginShell: boolean }): string[] {
  return ['/bin/bash', loginShell ? '-cl' : '-c', '--'];
}

export function fixedResources(cpu: string, memory: string) {
  return { requests: { cpu, memory }, limits: { cpu, memory } };
}

export function fieldVariable(name: string, fieldPath: string): EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath } } };
}

export const CLUSTER_IDENTITY = [
  fieldVariable('RAY_CLUSTER_NAME', `metadata.labels['${RayLabel.cluster}']`),
  fieldVariable('RAY_CLUSTER_NAMESPACE', 'metadata.namespace'),
];

/**
 * Appends variables. They override the container's own, as the later of two with one name counts.
 */
export function setVariables(container: Draft<Container>, variables: readonly EnvVar[]): void {
  container.env = [...(container.env ?? []), ...variables];
}

export function defaultVariables(container: Draft<Container>, variables: readonly EnvVar[]): void {
  setVariables(
    container,
    variables.filter(({ name }) => !variableOf(container, name)),
  );
}

type PodVolume = Draft<NonNullable<PodSpec['volumes']>[number]>;

/** Mounts a volume, unless the path is mounted already. An existing volume of that name is kept. */
export function mount(
  pod: Draft<PodSpec>,
  container: Draft<Container>,
  volume: PodVolume,
  at: { readonly mountPath: string; readonly readOnly?: boolean },
): void {
  if (container.volumeMounts?.some(({ mountPath }) => mountPath === at.mountPath)) return;
  (container.volumeMounts ??= []).push({ name: volume.name, ...at });
  if (!pod.volumes?.some(({ name }) => name === volume.name)) (pod.volumes ??= []).push(volume);
}
