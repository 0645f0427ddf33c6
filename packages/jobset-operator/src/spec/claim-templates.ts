import type { ObjectName } from '@headway-k8s/core';
import { podSpecOf, type DefaultedReplicatedJob, type DefaultedSpec } from './spec.js';

export function claimsOf(jobSet: ObjectName, { volumeClaimPolicies = [] }: DefaultedSpec) {
  return volumeClaimPolicies.flatMap(({ templates = [], retentionPolicy }, position) =>
    templates.map((template, index) => {
      const volume = template.metadata?.name ?? '';
      const policyPath = `spec.volumeClaimPolicies[${position}]`;
      return {
        template,
        volume,
        name: { name: `${volume}-${jobSet.name}`, namespace: jobSet.namespace },
        retained: retentionPolicy?.whenDeleted === 'Retain',
        policyPath,
        path: `${policyPath}.templates[${index}]`,
      };
    }),
  );
}

export function mounts(replicated: DefaultedReplicatedJob, volume: string): boolean {
  const { containers, initContainers = [] } = podSpecOf(replicated);
  return [...containers, ...initContainers].some(({ volumeMounts = [] }) =>
    volumeMounts.some(({ name }) => name === volume),
  );
}

export function claimVolumes(
  jobSet: ObjectName,
  spec: DefaultedSpec,
  replicated: DefaultedReplicatedJob,
) {
  return claimsOf(jobSet, spec)
    .filter(({ volume }) => mounts(replicated, volume))
    .map(({ volume, name }) => ({ name: volume, persistentVolumeClaim: { claimName: name.name } }));
}
