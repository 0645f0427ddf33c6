import { JobSet } from '@headway-k8s/api';
import {
  defineMutation,
  defineValidation,
  isMalformed,
  Job,
  PersistentVolumeClaim,
  type AdmissionRule,
  type AdmissionView,
  type FieldError,
} from '@headway-k8s/core';
import { jobManifest } from '../jobs/manifest.js';
import { terminalCondition } from '../lifecycle/status.js';
import type { Gates } from '../settings.js';
import { existingClaimErrors } from '../volumes/validate.js';
import { changeErrors } from './changes.js';
import { applyDefaults } from './defaults.js';
import { readSpec, type Spec } from './spec.js';
import { specErrors } from './validate.js';

export function jobSetAdmission(gates: Gates): AdmissionRule[] {
  return [
    defineMutation<JobSet>({
      name: 'mjobset.kb.io',
      kind: JobSet,
      operations: ['CREATE'],
      mutate(draft) {
        if (draft.spec && !readSpec(draft).errors) applyDefaults(draft.spec);
      },
    }),
    defineValidation<JobSet>({
      name: 'vjobset.kb.io',
      kind: JobSet,
      operations: ['CREATE', 'UPDATE'],
      uses: [{ kind: PersistentVolumeClaim }, { kind: Job, verbs: ['create'] }],
      validate: (jobSet, { old, view }) =>
        old ? updateErrors(old, jobSet, gates) : creationErrors(jobSet, view, gates),
    }),
  ];
}

function creationErrors(jobSet: JobSet, view: AdmissionView, gates: Gates): FieldError[] {
  const { spec, errors } = readSpec(jobSet);
  if (errors) return errors;
  const invalid = specErrors(jobSet.metadata, spec, gates);
  if (invalid.length > 0) return invalid;
  return [
    ...existingClaimErrors(jobSet.metadata, spec, view),
    ...lateTemplateErrors(jobSet, spec, view, gates),
  ];
}

/** Other templates reach the API server within moments anyway, so they cost no request here. */
function lateTemplateErrors(jobSet: JobSet, spec: Spec, view: AdmissionView, gates: Gates) {
  const inOrder = spec.startupPolicy.startupPolicyOrder === 'InOrder';
  return spec.replicatedJobs.flatMap((replicated, position): FieldError[] => {
    const startsLate = inOrder ? position > 0 : Boolean(replicated.dependsOn?.length);
    if (!startsLate) return [];
    const manifest = jobManifest({ jobSet, spec, gates }, { replicated, index: 0 });
    // The owner does not exist yet.
    const metadata = { ...manifest.metadata, ownerReferences: [] };
    const refusal = view.dryRun(Job, { ...manifest, metadata });
    if (!refusal || !isMalformed(refusal)) return [];
    const path = `spec.replicatedJobs[${position}].template`;
    if (refusal.causes.length === 0) return [{ field: path, message: refusal.message }];
    return refusal.causes.map(({ field, message }) => ({ field: `${path}.${field}`, message }));
  });
}

/** Only what this update breaks, so that a JobSet that got in invalid can still be handled. */
export function updateErrors(old: JobSet, jobSet: JobSet, gates: Gates): FieldError[] {
  const was = readSpec(old).spec;
  if (!was) return [];
  const { spec, errors } = readSpec(jobSet);
  if (errors) return errors;
  const changes = changeErrors(was, spec, { gates, finished: Boolean(terminalCondition(old)) });
  if (changes.length > 0) return changes;
  const known = new Set(specErrors(old.metadata, was, gates).map(({ field }) => field));
  return specErrors(jobSet.metadata, spec, gates).filter(({ field }) => !known.has(field));
}
