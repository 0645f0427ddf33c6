import { object, optional } from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';
import { jobSetSpec } from './spec.js';
import { jobSetStatus } from './status.js';

const schema = object('A group of Jobs that start, restart and finish as one.', {
  spec: optional(jobSetSpec),
  status: optional(jobSetStatus),
});

export type JobSet = ObjectOf<typeof schema>;
export type JobSetSpec = NonNullable<JobSet['spec']>;
export type JobSetStatus = NonNullable<JobSet['status']>;
export type ReplicatedJob = NonNullable<JobSetSpec['replicatedJobs']>[number];

export const JobSet = defineResource({
  group: 'jobset.x-k8s.io',
  version: 'v1alpha2',
  kind: 'JobSet',
  plural: 'jobsets',
  namespaced: true,
  schema,
  columns: [
    { name: 'TerminalState', type: 'string', jsonPath: '.status.terminalState' },
    { name: 'Restarts', type: 'string', jsonPath: '.status.restarts' },
    {
      name: 'Completed',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="Completed")].status',
    },
    { name: 'Suspended', type: 'string', jsonPath: '.spec.suspend' },
    WAIT_COLUMN,
  ],
});
