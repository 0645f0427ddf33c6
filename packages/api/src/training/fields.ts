// What the kinds have in common.
import type { Raw } from '@headway-k8s/core';
import type { Static } from 'typebox';
import {
  embedded,
  flag,
  immutable,
  int32,
  int64,
  listOf,
  mapOf,
  object,
  oneOf,
  optional,
  quantity,
  text,
  time,
} from '../schema/fields.js';
import { podTemplate } from '../schema/templates.js';

const count = (description: string) => optional(int32(description, { minimum: 0 }));

export const cleanPodPolicy = (description: string) =>
  optional(oneOf(description, ['All', 'Running', 'None', '']));

const replicaSpec = object('Identical Pods that play one role.', {
  replicas: count('How many. The default is 1, but 0 for the workers of an MPIJob.'),
  restartPolicy: optional(
    oneOf(
      'What follows a failure. Always and OnFailure restart the container, and Never fails the job. ExitCode replaces the Pod after a code of 128 or more, and otherwise fails the job.',
      ['Always', 'OnFailure', 'Never', 'ExitCode', ''],
    ),
  ),
  template: optional(podTemplate('The template of its Pods.')),
});
export type ReplicaSpec = Raw<Static<typeof replicaSpec>>;

export function replicaSpecs(types: string) {
  return mapOf(`The replicas, by type: ${types}.`, replicaSpec);
}

const schedulingPolicy = object("The job's PodGroup, when the operator has a gang scheduler.", {
  minAvailable: optional(
    int32('How many Pods must fit together. By default, all.', { minimum: 1 }),
  ),
  queue: optional(text("Volcano's queue.", immutable)),
  minResources: optional(
    mapOf('What those Pods need together. By default, their requests.', quantity('An amount.')),
  ),
  priorityClass: optional(
    text("The PriorityClass of Volcano's PodGroup, and of the job in a queue."),
  ),
  scheduleTimeoutSeconds: count('How long scheduler-plugins waits for the whole group.'),
});

export const runPolicy = object('When the job stops, and what it leaves behind.', {
  cleanPodPolicy: cleanPodPolicy(
    'Which Pods are deleted when the job ends: All, those Running or pending, or None. If unset, only those left with nothing to do.',
  ),
  ttlSecondsAfterFinished: count(
    'Delete the job this long after it ends, or the launcher of a v2beta1 MPIJob. By default it is kept.',
  ),
  activeDeadlineSeconds: optional(
    int64('Fail the job this long after it starts or resumes.', { minimum: 0 }),
  ),
  backoffLimit: count('Fail the job once container restarts and replaced Pods reach this number.'),
  schedulingPolicy: optional(schedulingPolicy),
  suspend: optional(
    flag('Delete the Pods, and make them again when this is turned off.', { default: false }),
  ),
  managedBy: optional(text('The controller that runs the job. It cannot be changed.')),
});
export type RunPolicy = Raw<Static<typeof runPolicy>>;

export const status = object('What has happened so far.', {
  conditions: optional(
    listOf(
      'The latest change comes last.',
      object('One aspect of the current state.', {
        type: text('Created, Running, Restarting, Suspended, Succeeded or Failed.'),
        status: text('True or False.'),
        reason: optional(text('The cause, as one CamelCase word.')),
        message: optional(text('The cause, for a person.')),
        lastUpdateTime: optional(time('When it last changed.')),
        lastTransitionTime: optional(time('When its status last changed.')),
      }),
    ),
  ),
  replicaStatuses: optional(
    mapOf(
      'Counts of Pods, by replica type.',
      object('The Pods of one type.', {
        active: count('Those that are running.'),
        succeeded: count('Those that have succeeded.'),
        failed: count('Those that have failed and have not been replaced.'),
        selector: optional(text('A label selector for them, which autoscalers use.')),
      }),
    ),
  ),
  startTime: optional(time('When it started or last resumed.')),
  completionTime: optional(time('When it succeeded or failed.')),
  lastReconcileTime: optional(time('When its PodGroup first held it back.')),
});
export type TrainingStatus = Raw<Static<typeof status>>;

export const elasticBounds = {
  minReplicas: optional(
    int32('The fewest workers. By default the most, or else their count.', { minimum: 1 }),
  ),
  maxReplicas: optional(
    int32('The most workers. By default the fewest, or else their count.', { minimum: 1 }),
  ),
  maxRestarts: count('How often the launcher in each Pod may restart its processes.'),
};

export const metrics = (description: string) =>
  optional(
    listOf(description, embedded<object>('V2MetricSpec', 'A metric, as in autoscaling/v2.')),
  );
