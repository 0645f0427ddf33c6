import { JobSetLabel } from '@headway-k8s/api';
import {
  blocker,
  controllerReference,
  isDeleting,
  metadataOf,
  PersistentVolumeClaim,
  waiting,
  type ObjectName,
} from '@headway-k8s/core';
import { combineSteps, type Step } from '@headway-k8s/jobs';
import { createChild } from '../lifecycle/create-child.js';
import { type Pass } from '../lifecycle/pass.js';
import { inheritedMetadata } from '../spec/inherited-metadata.js';
import { podSpecOf, type Replicated, type Spec } from '../spec/spec.js';

/** A claim that someone else made is used as it is, and may have no labels. */
export const ClaimMetadata = metadataOf(PersistentVolumeClaim);

export function claimsOf(jobSet: ObjectName, { volumeClaimPolicies = [] }: Spec) {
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

export function mounts(replicated: Replicated, volume: string): boolean {
  const { containers, initContainers = [] } = podSpecOf(replicated);
  return [...containers, ...initContainers].some(({ volumeMounts = [] }) =>
    volumeMounts.some(({ name }) => name === volume),
  );
}

export function claimVolumes(jobSet: ObjectName, spec: Spec, replicated: Replicated) {
  return claimsOf(jobSet, spec)
    .filter(({ volume }) => mounts(replicated, volume))
    .map(({ volume, name }) => ({ name: volume, persistentVolumeClaim: { claimName: name.name } }));
}

export function ensureClaims({ jobSet, spec, view }: Pass): Step {
  const steps = claimsOf(jobSet.metadata, spec).map(({ template, name, retained, path }): Step => {
    const existing = view.get(ClaimMetadata, name);
    if (existing && isDeleting(existing)) {
      const message = `PersistentVolumeClaim ${name.name} is being deleted, so no new Pod can use it. It is made again once it is gone.`;
      return { held: waiting('ClaimTerminating', message, { blockers: [blocker(existing)] }) };
    }
    if (existing) return {};
    const metadata = {
      ...inheritedMetadata(template.metadata),
      ...name,
      labels: { ...template.metadata?.labels, [JobSetLabel.name]: jobSet.metadata.name },
      ownerReferences: retained ? undefined : [controllerReference(jobSet)],
    };
    const blame = { reason: 'PVCCreationFailed' as const, source: path };
    return createChild(view, PersistentVolumeClaim, { ...template, metadata }, blame);
  });
  return combineSteps(steps);
}
