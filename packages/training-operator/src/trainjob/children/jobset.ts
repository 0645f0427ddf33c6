// The writes that make a TrainJob's JobSet, and keep it as the job says.
import { JobSet, type TrainJob } from '@headway-k8s/api';
import { controllerReference, create, draftOf, patch, remove } from '@headway-k8s/core';
import type { Draft, Labels, Write } from '@headway-k8s/core';
import { isSuspended, mergeInto, setAt, trainJobKind, valueAt } from '@headway-k8s/jobs';
import type { CheckedReplicatedJob, JobSetTemplate } from '@headway-k8s/jobs';
import { policyOf } from '../policies/all.js';
import type { PolicyContext } from '../policies/policy.js';
import { appliedAnnotation, appliedTo } from './applied.js';
import { gangMembersOf, schedulerOf } from './gang.js';
import { OF_TRAINJOB, USUAL_NAMES } from './members.js';

export const CREATING = { refusedAs: 'TrainJobResourcesCreationFailed' } as const;
const UPDATING = { refusedAs: 'FailedUpdateJobSet' } as const;

/** The JobSet with its ML policy and its gang. */
export function wholeJobSet(given: PolicyContext): Draft<JobSetTemplate> {
  const { name, runtime } = given;
  const jobSet = draftOf(given.jobSet);
  policyOf(runtime)?.apply({ ...given, jobSet });
  const members: CheckedReplicatedJob[] = gangMembersOf(jobSet.spec);
  for (const replicated of jobSet.spec.replicatedJobs) {
    const { template: job } = replicated;
    const metadata = members.includes(replicated)
      ? schedulerOf(runtime)?.membership(name, replicated.name)
      : undefined;
    mergeInto(job.spec.template, { metadata });
    if (USUAL_NAMES.includes(replicated.name)) continue;
    for (const template of [job, job.spec.template])
      setAt(template, ['metadata', 'labels', OF_TRAINJOB], name);
  }
  return jobSet;
}

export function createJobSet(job: TrainJob, context: PolicyContext): Write {
  const { name, namespace } = job.metadata;
  const { metadata: { labels, annotations } = {}, spec } = wholeJobSet(context);
  const metadata = {
    name,
    namespace,
    labels,
    annotations: { ...annotations, ...appliedAnnotation(job) },
    ownerReferences: [controllerReference(job)],
  };
  const suspend = isSuspended(trainJobKind, job);
  // The TTL is set once the job has the result, which would otherwise be lost with the JobSet.
  const manifest = { metadata, spec: { ...spec, suspend, ttlSecondsAfterFinished: undefined } };
  return create(JobSet, manifest, CREATING);
}

const POD_SETTINGS = [
  ['metadata', 'labels'],
  ['metadata', 'annotations'],
  ['spec', 'nodeSelector'],
  ['spec', 'tolerations'],
  ['spec', 'schedulingGates'],
].map((path) => ['template', 'spec', 'template', ...path]);

function replaced(own: Labels = {}, former: readonly string[] = [], wanted: Labels = {}) {
  const kept = Object.entries(own).filter(([key]) => !former.includes(key));
  return { ...Object.fromEntries(kept), ...wanted };
}

/** Gives a suspended JobSet all that it can take in place, and resumes it if the job says so. */
export function updateJobSet(job: TrainJob, context: PolicyContext, jobSet: JobSet): Write {
  const wanted = wholeJobSet(context);
  const former = appliedTo(jobSet);
  const edit = ({ metadata, spec = {} }: Draft<JobSet>) => {
    const labels = replaced(metadata.labels, former?.labels, wanted.metadata?.labels);
    metadata.labels = Object.keys(labels).length > 0 ? labels : undefined;
    metadata.annotations = {
      ...replaced(metadata.annotations, former?.annotations, wanted.metadata?.annotations),
      ...appliedAnnotation(job),
    };
    spec.suspend = isSuspended(trainJobKind, job);
    for (const replicated of spec.replicatedJobs ?? []) {
      const source = wanted.spec.replicatedJobs.find(({ name }) => name === replicated.name);
      for (const path of source ? POD_SETTINGS : []) {
        const value = valueAt(source, path);
        if (value ?? valueAt(replicated, path)) setAt(replicated, path, value);
      }
    }
  };
  return patch(JobSet, jobSet, edit, UPDATING);
}

/** The patch changes nothing else, so that nothing else can get it refused. */
export const suspendJobSet = (jobSet: JobSet): Write =>
  patch(JobSet, jobSet, (draft) => setAt(draft, ['spec', 'suspend'], true), UPDATING);

/** Records that a JobSet which Trainer made is as its job says now. */
export const adoptJobSet = (job: TrainJob, jobSet: JobSet): Write =>
  patch(
    JobSet,
    jobSet,
    ({ metadata }) => mergeInto(metadata, { annotations: appliedAnnotation(job) }),
    UPDATING,
  );

export const setTtl = (jobSet: JobSet, seconds: number): Write =>
  patch(
    JobSet,
    jobSet,
    (draft) => setAt(draft, ['spec', 'ttlSecondsAfterFinished'], seconds),
    UPDATING,
  );

/** In the foreground, so that its name is free only once its Pods are gone. */
export const deleteJobSet = (jobSet: JobSet): Write =>
  remove(JobSet, jobSet, { propagation: 'Foreground', refusedAs: 'FailedDeleteJobSet' });

/** Whether deleting it would delete volumes too, or leave ones that its successor cannot make. */
export const hasClaims = ({ spec }: JobSet) => Boolean(spec?.volumeClaimPolicies?.length);
