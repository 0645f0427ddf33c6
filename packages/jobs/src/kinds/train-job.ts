import { JobSet, JobSetLabel, TrainJob, TRAINJOB_CONTROLLER } from '@headway-k8s/api';
import { describeFieldErrors, draftOf, errorIf, trueCondition } from '@headway-k8s/core';
import type { FieldError } from '@headway-k8s/core';
import { findRuntime, RUNTIME_USES, runtimeKindOf } from '../trainjob/find-runtime.js';
import type { FoundRuntime } from '../trainjob/find-runtime.js';
import { patchesOf } from '../trainjob/patches.js';
import { respellQuantities } from '../trainjob/quantities.js';
import { EMPTY_PATCH, hasAdmission, MAX_PATCHES } from '../trainjob/queue-patch.js';
import { patchBetween, queuePatchOf, setQueuePatch } from '../trainjob/queue-patch.js';
import { renderJobSet, trainJobShapeErrors } from '../trainjob/render.js';
import type { CheckedRuntime, JobSetTemplate } from '../trainjob/runtime-spec.js';
import { defineJobKind, endingsByCondition, type Rendering } from './job-kind.js';
import { JOB_NAME_LABEL } from './job.js';
import { jobSetKind, jobSetSelector } from './jobset.js';

/** A TrainJob with what it is rendered from and to. These fields are never stored. */
export interface RenderedTrainJob extends TrainJob {
  readonly runtime?: CheckedRuntime;
  readonly jobSet?: JobSetTemplate;
  readonly renderErrors?: readonly FieldError[];
}

const RUNTIME_NAME = 'spec.runtimeRef.name';

function runtimeErrors(job: TrainJob, found: FoundRuntime | undefined): FieldError[] {
  const kind = runtimeKindOf(job)?.kind;
  if (!kind) {
    const message = `must be a ClusterTrainingRuntime or a TrainingRuntime of ${TrainJob.group}`;
    return [{ field: 'spec.runtimeRef', message }];
  }
  if (!found)
    return [
      { field: RUNTIME_NAME, message: `${kind} ${job.spec?.runtimeRef.name ?? ''} does not exist` },
    ];
  const { source, errors } = found;
  const message = `${source.kind} ${source.metadata.name} is invalid: ${describeFieldErrors(errors ?? [])}`;
  return errorIf(errors, 'spec.runtimeRef', message);
}

const rendered = new WeakMap<TrainJob, { from?: FoundRuntime; result: RenderedTrainJob }>();

/** The job with its JobSet, or with the errors that keep it from having one. */
export function renderTrainJob(job: TrainJob, from: FoundRuntime | undefined): RenderedTrainJob {
  const known = rendered.get(job);
  if (known && known.from === from) return known.result;
  const malformed = trainJobShapeErrors(job);
  const runtime = from?.runtime;
  const result =
    runtime && malformed.length === 0
      ? { ...job, runtime, jobSet: renderJobSet(job, runtime) }
      : { ...job, renderErrors: malformed.length > 0 ? malformed : runtimeErrors(job, from) };
  rendered.set(job, { from, result });
  return result;
}

function withoutAdmission(job: RenderedTrainJob): RenderedTrainJob {
  if (!hasAdmission(job)) return job;
  const draft = { ...job, spec: draftOf(job.spec) } as Parameters<typeof setQueuePatch>[0];
  setQueuePatch(draft, EMPTY_PATCH);
  return { ...draft, jobSet: job.runtime && renderJobSet(draft, job.runtime) };
}

const rendering: Rendering<RenderedTrainJob> = {
  uses: RUNTIME_USES,
  sourceField: RUNTIME_NAME,
  render: (job, view) => renderTrainJob(job, findRuntime(job, view)),
  errors: ({ renderErrors = [] }) => renderErrors,
  stored: ({ runtime, jobSet, renderErrors, ...job }) => job,
  withoutAdmission,
  storeAdmission(job) {
    const before = job.runtime && renderJobSet(withoutAdmission(job), job.runtime);
    if (before && job.jobSet) setQueuePatch(job, patchBetween(before, job.jobSet));
  },
  clearAdmission(job, isQueued) {
    const hasRoom = !queuePatchOf(job) && patchesOf(job).length < MAX_PATCHES;
    if (hasAdmission(job) || (isQueued && hasRoom)) setQueuePatch(job, EMPTY_PATCH);
    if (isQueued) respellQuantities(job);
  },
  keepAdmission(job, old) {
    const patch = queuePatchOf(old);
    if (patch) setQueuePatch(job, patch);
    respellQuantities(job, old);
  },
};

/** The JobSet that a rendered job stands for, with the job's own counts as its status. */
function asJobSet({ jobSet, status, ...job }: RenderedTrainJob): JobSet {
  return { ...job, spec: jobSet?.spec, status: { replicatedJobsStatus: status?.jobsStatus } };
}

const podSets = (job: RenderedTrainJob) =>
  jobSetKind.podSets(asJobSet(job)).map((one) => ({ ...one, path: ['jobSet', ...one.path] }));

export const trainJobKind = defineJobKind<RenderedTrainJob>({
  kind: TrainJob,
  operator: 'training',
  managedBy: { path: ['spec', 'managedBy'], usual: TRAINJOB_CONTROLLER },
  endings: endingsByCondition('Complete'),
  isRunning: (job) => jobSetKind.isRunning(asJobSet(job)),
  suspendPath: ['spec', 'suspend'],
  rendering,
  podSets,
  podSelectors: ({ metadata }) => [jobSetSelector(metadata)],
  podLabels: [JOB_NAME_LABEL],
  jobOf: ({ metadata }) => ({ name: metadata.labels?.[JobSetLabel.name] }),
  children: [
    {
      kind: JobSet,
      isMadeBy: (job, jobSet) => jobSet.metadata.name === job.metadata.name,
      shareOf(job, _jobSet, podSet) {
        const own = podSets(job).find(({ name }) => name === podSet);
        return own && { podSet, count: own.count };
      },
    },
  ],
  queueingErrors: (job) =>
    errorIf(
      !queuePatchOf(job) && patchesOf(job).length >= MAX_PATCHES,
      'spec.runtimePatches',
      `must leave room for the queue's own patch, as the limit is ${MAX_PATCHES}`,
    ),
  isActive({ status: { jobsStatus = [], conditions } = {} }) {
    const isConfirmed = jobsStatus.length === 0 || trueCondition(conditions, 'Suspended');
    return !isConfirmed || jobsStatus.some(({ active }) => active > 0);
  },
  podsReady: (job) => job.jobSet && jobSetKind.podsReady(asJobSet(job)),
});
