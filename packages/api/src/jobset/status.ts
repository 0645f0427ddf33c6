import { conditions, int32, keyedList, listOf, object, optional, text } from '../schema/fields.js';

const perJob = (description: string) =>
  optional(listOf(description, int32('The count of the Job of this index.'), { maxItems: 1024 }));

const replicatedJobStatus = object('The Jobs of one replicated job, in the current attempt.', {
  name: text('The name of the replicated job.'),
  ready: int32('Unfinished Jobs whose Pods are all ready or have succeeded.'),
  succeeded: int32('Jobs that have succeeded.'),
  failed: int32('Jobs that have failed.'),
  active: int32('Unfinished Jobs with a pending or running Pod.'),
  suspended: int32('Unfinished Jobs that are suspended.'),
  jobRestarts: perJob('How often each Job was restarted alone.'),
  jobRestartsCountTowardsMax: perJob('How many of those restarts count towards maxRestarts.'),
});

const inPlaceAttempt = optional(
  int32('Kept for controllers that restart in place. Headway does not set it.', { minimum: 0 }),
);

export const jobSetStatus = object('What has happened so far.', {
  conditions: optional(
    conditions(
      'Completed, Failed, Suspended, RestartingJobSet, StartupPolicyInProgress and StartupPolicyCompleted. Each appears once it has been true.',
    ),
  ),
  restarts: optional(int32('How often the whole JobSet was restarted.')),
  restartsCountTowardsMax: optional(int32('How many of those restarts count towards maxRestarts.')),
  terminalState: optional(text('Completed or Failed, once the JobSet has finished.')),
  replicatedJobsStatus: optional(
    keyedList('Counts of Jobs, by replicated job.', 'name', replicatedJobStatus),
  ),
  previousInPlaceRestartAttempt: inPlaceAttempt,
  currentInPlaceRestartAttempt: inPlaceAttempt,
});
