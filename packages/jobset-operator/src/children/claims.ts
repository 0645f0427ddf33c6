import { JobSetLabel } from '@headway-k8s/api';
import {
  blocker,
  controllerReference,
  isDeleting,
  metadataOf,
  PersistentVolumeClaim,
  waiting,
} from '@headway-k8s/core';
import { combineSteps, type Step } from '@headway-k8s/jobs';
import { claimsOf } from '../spec/claim-templates.js';
import type { JobSetContext } from '../state/context.js';
import { createOrFail, inheritedMetadata } from './create.js';

/** All claims are watched, as one that a user made is used as it is, and may have no labels. */
export const ClaimMetadata = metadataOf(PersistentVolumeClaim);

export function ensureClaims({ jobSet, spec, view }: JobSetContext): Step {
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
    const origin = { reason: 'PVCCreationFailed' as const, source: path };
    return createOrFail(view, PersistentVolumeClaim, { ...template, metadata }, origin);
  });
  return combineSteps(steps);
}
