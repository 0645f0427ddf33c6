import { int32, object, optional, text } from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import { QUEUE_API } from './fields.js';

const schema = object(
  'A priority in the queue, which a job takes with the label kueue.x-k8s.io/priority-class. It leaves the priority of Pods alone.',
  {
    value: int32('Higher goes first. A change reaches the Workloads that name this class.'),
    description: optional(text('When to use this class, for a person.', { maxLength: 2048 })),
  },
);

export type WorkloadPriorityClass = ObjectOf<typeof schema>;
export const WorkloadPriorityClass = defineResource({
  ...QUEUE_API,
  kind: 'WorkloadPriorityClass',
  plural: 'workloadpriorityclasses',
  shortNames: ['wpc'],
  namespaced: false,
  schema,
  columns: [{ name: 'Value', type: 'integer', jsonPath: '.value' }],
});
