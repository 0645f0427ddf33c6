import { conditions, immutable, object, optional, text } from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import { objectName, QUEUE_API } from './fields.js';

const SHORT = { minLength: 1, maxLength: 63 };

const spec = object('Who performs the check.', {
  controllerName: text(
    'The controller that answers it. The queue answers for kueue.x-k8s.io/provisioning-request, and refuses MultiKueue.',
    { minLength: 1, maxLength: 253, ...immutable },
  ),
  parameters: optional(
    object('An object with settings, which only that controller reads.', {
      apiGroup: objectName('Its API group.'),
      kind: text('Its kind.', SHORT),
      name: text('Its name.', SHORT),
    }),
  ),
});

const status = object('Written by its controller.', {
  conditions: optional(conditions('ClusterQueues that list it admit only while Active is True.')),
});

const schema = object('A test that a Workload must pass once it has quota, before it starts.', {
  spec: optional(spec),
  status: optional(status),
});

export type AdmissionCheck = ObjectOf<typeof schema>;
export const AdmissionCheck = defineResource({
  ...QUEUE_API,
  kind: 'AdmissionCheck',
  plural: 'admissionchecks',
  shortNames: ['ac'],
  namespaced: false,
  schema,
  columns: [
    { name: 'Controller', type: 'string', jsonPath: '.spec.controllerName' },
    { name: 'Active', type: 'string', jsonPath: '.status.conditions[?(@.type=="Active")].status' },
  ],
});
