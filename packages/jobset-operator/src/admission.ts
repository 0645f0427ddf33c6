import { JobSet } from '@headway-k8s/api';
import {
  defineMutation,
  defineValidation,
  draftOf,
  isMalformed,
  Job,
  PersistentVolumeClaim,
  sameJson,
  type AdmissionRule,
  type AdmissionView,
  type FieldError,
} from '@headway-k8s/core';
import { jobSetKind, resultOf } from '@headway-k8s/jobs';
import { jobManifest } from './children/job-manifest.js';
import type { JobSetGates } from './settings/gates.js';
import { applyDefaults } from './spec/defaults.js';
import { readSpec, type DefaultedSpec } from './spec/spec.js';
import { changeErrors } from './validation/changes.js';
import { specErrors } from './validation/validate.js';
import { existingClaimErrors } from './validation/volumes.js';

/**
 * When to call the defaulting webhook. Applying a manifest again replaces whole lists, and drops
 * their defaults. The queue's own edits do not match, and so cost no call.
 */
const MAY_LACK_DEFAULTS = [
  "request.operation == 'CREATE'",
  ...['failurePolicy', 'volumeClaimPolicies', 'successPolicy', 'startupPolicy'].map(
    (field) => `object.?spec.?${field} != oldObject.?spec.?${field}`,
  ),
  'object.?spec.?replicatedJobs.orValue([]).exists(r, !r.?template.?spec.?completionMode.hasValue())',
].join(' || ');

function hasDefaults(jobSet: JobSet): boolean {
  if (!jobSet.spec || readSpec(jobSet).errors) return false;
  const spec = draftOf(jobSet.spec);
  applyDefaults(spec);
  return sameJson(spec, jobSet.spec);
}

export function jobSetAdmission(gates: JobSetGates): AdmissionRule[] {
  return [
    defineMutation<JobSet>({
      name: 'mjobset.kb.io',
      kind: JobSet,
      operations: ['CREATE', 'UPDATE'],
      matchConditions: [{ name: 'may-lack-defaults', expression: MAY_LACK_DEFAULTS }],
      mutate(draft, { old }) {
        // Defaulting a JobSet that was stored without defaults would be a forbidden edit.
        if (old && !hasDefaults(old)) return;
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

function creationErrors(jobSet: JobSet, view: AdmissionView, gates: JobSetGates): FieldError[] {
  const { spec, errors } = readSpec(jobSet);
  if (errors) return errors;
  const invalid = specErrors(jobSet.metadata, spec, gates);
  if (invalid.length > 0) return invalid;
  return [
    ...existingClaimErrors(jobSet.metadata, spec, view),
    ...lateTemplateErrors(jobSet, spec, view, gates),
  ];
}

/**
 * Dry-runs the templates of Jobs that start late. The others are created within moments, which
 * checks them.
 */
function lateTemplateErrors(
  jobSet: JobSet,
  spec: DefaultedSpec,
  view: AdmissionView,
  gates: JobSetGates,
) {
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

/**
 * The errors that an update adds. Older ones are ignored, so that an invalid JobSet can still be
 * suspended.
 */
export function updateErrors(old: JobSet, jobSet: JobSet, gates: JobSetGates): FieldError[] {
  const was = readSpec(old).spec;
  if (!was) return [];
  const { spec, errors } = readSpec(jobSet);
  if (errors) return errors;
  const changes = changeErrors(was, spec, { gates, finished: Boolean(resultOf(jobSetKind, old)) });
  if (changes.length > 0) return changes;
  const known = new Set(specErrors(old.metadata, was, gates).map(({ field }) => field));
  return specErrors(jobSet.metadata, spec, gates).filter(({ field }) => !known.has(field));
}
