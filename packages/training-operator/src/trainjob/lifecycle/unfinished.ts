// Brings an unfinished TrainJob's children to what its spec says.
import { JobSet, type TrainJob } from '@headway-k8s/api';
import { describeFieldErrors, isDeleting, progressing, waiting } from '@headway-k8s/core';
import type { Decision, FieldError, Outcome, Write } from '@headway-k8s/core';
import { combineSteps, ensurePodGroup, isSuspended, jobSetKind } from '@headway-k8s/jobs';
import { ownPodGroup, permanentRefusal, releasePodGroup, runtimeKindOf } from '@headway-k8s/jobs';
import { trainJobKind, waitingForFix, type Step } from '@headway-k8s/jobs';
import { appliedTo, toApply } from '../children/applied.js';
import { createSnapshot, ensureFiles } from '../children/files.js';
import { gangRequestOf, schedulerOf } from '../children/gang.js';
import { adoptJobSet, createJobSet, deleteJobSet, hasClaims } from '../children/jobset.js';
import { suspendJobSet, updateJobSet } from '../children/jobset.js';
import { policyContextOf } from '../policies/all.js';
import type { PolicyContext } from '../policies/policy.js';
import { REPLACING_LOSES_CLAIMS } from '../spec/changes.js';
import { RUNTIME_FIELD, trainJobErrors } from '../spec/validate.js';
import { hasBegun, type TrainJobContext } from './context.js';
import type { TrainJobStatusDraft } from './status.js';
import { jobSetTerminating, runningWait, stuckPods } from './waits.js';

const SUSPENDED = waiting('Suspended', 'spec.suspend is true.', { quiet: true });

export function releaseGang({ view, job, rendered: { runtime } }: TrainJobContext): Write[] {
  const scheduler = runtime && schedulerOf(runtime);
  return scheduler ? releasePodGroup(view, scheduler, job, job.metadata.name) : [];
}

/** Only a group that does not exist holds the JobSet back, as in Trainer. */
function ensureGang(context: TrainJobContext, { name, runtime, jobSet }: PolicyContext): Step {
  const { view, job } = context;
  const scheduler = schedulerOf(runtime);
  if (!scheduler) return {};
  if (isSuspended(trainJobKind, job)) return { writes: releaseGang(context) };
  const step = ensurePodGroup(view, scheduler, job, gangRequestOf(name, runtime, jobSet));
  const group = !view.notInstalled(scheduler.kind) && ownPodGroup(view, scheduler, job, name);
  return group && !isDeleting(group) ? { writes: step.writes } : step;
}

function invalid(context: TrainJobContext, errors: readonly FieldError[]): Step {
  const { job, found } = context;
  const { field, message } = errors[0] ?? { field: '', message: '' };
  const kind = runtimeKindOf(job);
  if (field === trainJobKind.rendering?.sourceField && kind && !found) {
    const namespace = kind.namespaced ? job.metadata.namespace : undefined;
    const blockers = [{ kind: kind.kind, name: job.spec?.runtimeRef.name ?? '', namespace }];
    return { held: waiting('RuntimeNotFound', `${message}.`, { blockers }) };
  }
  if (field === RUNTIME_FIELD && kind) return { held: waitingForFix('InvalidRuntime', errors) };
  // A job that has begun is not failed for an invalid edit, which its owner can still revert.
  if (hasBegun(context)) return { held: waitingForFix('InvalidSpec', errors) };
  const reason = field === RUNTIME_FIELD ? 'TrainingRuntimeNotSupported' : 'InvalidSpec';
  return { fatal: { reason, message: describeFieldErrors(errors) } };
}

/** All that must exist before the JobSet is made or resumed. */
function prepare(context: TrainJobContext, policy: PolicyContext | undefined): Step {
  const { view, job, rendered, found, notInstalled } = context;
  // A job that Trainer began is not held to the checks that only this operator makes.
  const errors = hasBegun(context) ? (rendered.renderErrors ?? []) : trainJobErrors(rendered);
  if (!policy || !found || errors.length > 0) return invalid(context, errors);
  if (!found.isSnapshot) return { writes: [createSnapshot(job, found.source)], held: progressing };
  if (notInstalled) {
    const message = `A TrainJob runs as a JobSet, but ${notInstalled.message}.`;
    return { held: waiting(notInstalled.reason, message) };
  }
  return combineSteps([ensureFiles(view, job, policy), ensureGang(context, policy)]);
}

/** The next write to a JobSet that is suspended. */
function updateSuspended({ job }: TrainJobContext, policy: PolicyContext, jobSet: JobSet): Step {
  const applied = appliedTo(jobSet);
  const wanted = toApply(job);
  if (applied && applied.fixed !== wanted.fixed) {
    return hasClaims(jobSet)
      ? { held: waitingForFix('InvalidSpec', [REPLACING_LOSES_CLAIMS]) }
      : { writes: [deleteJobSet(jobSet)], held: progressing };
  }
  const isDone = isSuspended(trainJobKind, job) && applied?.patches === wanted.patches;
  return isDone ? {} : { writes: [updateJobSet(job, policy, jobSet)] };
}

/** The next write to a JobSet that is not suspended. */
function updateRunning({ job }: TrainJobContext, jobSet: JobSet): Write[] {
  if (isSuspended(trainJobKind, job)) return [suspendJobSet(jobSet)];
  const applied = appliedTo(jobSet);
  if (!applied) return [adoptJobSet(job, jobSet)];
  // The job was suspended, edited and resumed between two passes.
  const hasPods = jobSet.status?.replicatedJobsStatus?.some(({ active }) => active > 0);
  return applied.patches === toApply(job).patches || hasPods ? [] : [suspendJobSet(jobSet)];
}

function plan(context: TrainJobContext): Step {
  const { view, job, jobSet, rendered } = context;
  if (jobSet && isDeleting(jobSet)) return { held: jobSetTerminating(context, jobSet) };
  const policy = policyContextOf(rendered);
  const prepared = prepare(context, policy);
  if (jobSet && !isSuspended(jobSetKind, jobSet)) {
    // It runs on whatever has become of its runtime, and can always be suspended.
    const writes = [...updateRunning(context, jobSet), ...(prepared.writes ?? [])];
    return { writes, notice: policy && prepared.held };
  }
  if (!policy || prepared.held || prepared.fatal) return prepared;
  if (jobSet) return combineSteps([prepared, updateSuspended(context, policy, jobSet)]);

  const refusal = permanentRefusal(view, JobSet, job.metadata);
  if (refusal && !hasBegun(context))
    return { fatal: { reason: 'TrainJobResourcesCreationFailed', message: refusal.message } };
  return combineSteps([prepared, { writes: [createJobSet(job, policy)], held: progressing }]);
}

function outcomeOf(context: TrainJobContext, { held, notice }: Step): Outcome {
  const { job, jobSet } = context;
  if (held) return held;
  if (isSuspended(trainJobKind, job)) return stuckPods(context) ?? SUSPENDED;
  const wait = notice?.state === 'waiting' ? notice : jobSet && runningWait(context, jobSet);
  return wait ?? progressing;
}

export function decideUnfinished(
  context: TrainJobContext,
  status: TrainJobStatusDraft,
): Decision<TrainJob> {
  const step = plan(context);
  if (step.fatal) {
    status.fail(step.fatal.reason, step.fatal.message);
    return status.decided();
  }
  const { writes = [] } = step;
  // Children also vanish when the job is deleted, which the cache may not show yet.
  const confirm = hasBegun(context) && writes.some(({ verb }) => verb === 'create');
  return status.decided({ outcome: outcomeOf(context, step), writes, confirm });
}
