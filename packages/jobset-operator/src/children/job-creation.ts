import { blocker, controllerOf, Job, waiting } from '@headway-k8s/core';
import { combineSteps, storedCounts, type Step } from '@headway-k8s/jobs';
import { jobName } from '../spec/names.js';
import type { JobPosition } from '../spec/spec.js';
import type { JobSetContext } from '../state/context.js';
import type { ReplicatedJobState } from '../state/replicated-jobs.js';
import { createOrFail } from './create.js';
import { jobManifest } from './job-manifest.js';

/** The most Jobs that one pass creates, to keep it short. The next pass goes on. */
const MAX_PER_PASS = 250;

function missingJobs(states: readonly ReplicatedJobState[]): JobPosition[] {
  const positions: JobPosition[] = [];
  for (const { replicated, taken } of states) {
    for (let index = 0; index < replicated.replicas && positions.length < MAX_PER_PASS; index++) {
      if (!taken.has(index)) positions.push({ replicated, index });
    }
  }
  return positions;
}

export function createJobs(context: JobSetContext, states: readonly ReplicatedJobState[]): Step {
  // No Job is created while the status counts more successes than are known. Otherwise the last
  // missing Job would be inferred to have succeeded.
  const accounted = states.filter(
    ({ counts }) => storedCounts(context.jobSet, counts.name).succeeded <= counts.succeeded,
  );
  return combineSteps(missingJobs(accounted).map((position) => createJob(context, position)));
}

function createJob(context: JobSetContext, position: JobPosition): Step {
  const { jobSet, spec, view } = context;
  const name = jobName(jobSet.metadata, position.replicated.name, position.index);
  const existing = view.get(Job, { name, namespace: jobSet.metadata.namespace });
  if (existing) {
    const owner = controllerOf(existing);
    const whose = owner ? `belongs to ${owner.kind} ${owner.name} (${owner.uid})` : 'has no owner';
    const message = `A Job named ${name} already exists, and ${whose}. This JobSet needs that name.`;
    return { held: waiting('NameTaken', message, { blockers: [blocker(existing)] }) };
  }
  return createOrFail(view, Job, jobManifest(context, position), {
    reason: 'JobCreationFailed',
    source: `spec.replicatedJobs[${spec.replicatedJobs.indexOf(position.replicated)}].template`,
  });
}
