import { blocker, controllerOf, Job, waiting } from '@headway-k8s/core';
import { combineSteps, type Step } from '@headway-k8s/jobs';
import { jobName } from '../spec/names.js';
import type { Slot } from '../spec/spec.js';
import type { Crew, Pass } from '../state/replicated-jobs.js';
import { storedCounts } from '../state/status.js';
import { createChild } from './create.js';
import { jobManifest } from './job-manifest.js';

/** Keeps a pass short, however many replicas there are. The next pass goes on. */
const MAX_PER_PASS = 250;

function vacancies(crews: readonly Crew[]): Slot[] {
  const slots: Slot[] = [];
  for (const { replicated, taken } of crews) {
    for (let index = 0; index < replicated.replicas && slots.length < MAX_PER_PASS; index++) {
      if (!taken.has(index)) slots.push({ replicated, index });
    }
  }
  return slots;
}

export function createJobs(pass: Pass, crews: readonly Crew[]): Step {
  // A stored count of successes that no Job accounts for is lowered first. Otherwise the last
  // vacancy left would be taken for a Job that had succeeded.
  const accounted = crews.filter(
    ({ counts }) => storedCounts(pass.jobSet, counts.name).succeeded <= counts.succeeded,
  );
  return combineSteps(vacancies(accounted).map((slot) => createJob(pass, slot)));
}

function createJob(pass: Pass, slot: Slot): Step {
  const { jobSet, spec, view } = pass;
  const name = jobName(jobSet.metadata, slot.replicated.name, slot.index);
  const holder = view.get(Job, { name, namespace: jobSet.metadata.namespace });
  if (holder) {
    const owner = controllerOf(holder);
    const whose = owner ? `belongs to ${owner.kind} ${owner.name} (${owner.uid})` : 'has no owner';
    const message = `A Job named ${name} already exists, and ${whose}. This JobSet needs that name.`;
    return { held: waiting('NameTaken', message, { blockers: [blocker(holder)] }) };
  }
  return createChild(view, Job, jobManifest(pass, slot), {
    reason: 'JobCreationFailed',
    source: `spec.replicatedJobs[${spec.replicatedJobs.indexOf(slot.replicated)}].template`,
  });
}
