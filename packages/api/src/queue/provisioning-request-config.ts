import {
  int32,
  keyedList,
  listOf,
  mapOf,
  object,
  oneOf,
  optional,
  text,
} from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import { objectName, QUEUE_API } from './fields.js';

export const DEFAULT_RETRY_STRATEGY = {
  backoffLimitCount: 3,
  backoffBaseSeconds: 60,
  backoffMaxSeconds: 1800,
};

const retryField = (description: string, name: keyof typeof DEFAULT_RETRY_STRATEGY) =>
  optional(int32(description, { default: DEFAULT_RETRY_STRATEGY[name] }));

const retryStrategy = object(
  'What follows a request that fails.',
  {
    backoffLimitCount: retryField('How many more requests are made.', 'backoffLimitCount'),
    backoffBaseSeconds: retryField('The first delay, which then doubles.', 'backoffBaseSeconds'),
    backoffMaxSeconds: retryField('The longest delay.', 'backoffMaxSeconds'),
  },
  { default: DEFAULT_RETRY_STRATEGY },
);

const selectorUpdate = object('One label to select.', {
  key: text('The key of the label.', { minLength: 1, maxLength: 317 }),
  valueFromProvisioningClassDetail: text(
    "The entry of the request's provisioningClassDetails that has its value. Without that entry, nothing is added.",
    { minLength: 1, maxLength: 32_768 },
  ),
});

const spec = object('What to ask the autoscaler for.', {
  provisioningClassName: objectName('The class of each request.', { minLength: 1 }),
  parameters: optional(
    mapOf(
      "Parameters of the class. A job's annotations under provreq.kueue.x-k8s.io/ add to them.",
      text('The value.', { maxLength: 255 }),
      { maxProperties: 100 },
    ),
  ),
  managedResources: optional(
    listOf(
      'Only pod sets that request one of these are provisioned. By default, all.',
      text('A resource.'),
      { maxItems: 100 },
    ),
  ),
  retryStrategy: optional(retryStrategy),
  podSetUpdates: optional(
    object('What to add to the Pods once their Nodes exist.', {
      nodeSelector: optional(
        keyedList('Labels to select.', 'key', selectorUpdate, { maxItems: 8 }),
      ),
    }),
  ),
  podSetMergePolicy: optional(
    oneOf('Which pod sets are asked for as one. By default, none.', [
      'IdenticalPodTemplates',
      'IdenticalWorkloadSchedulingRequirements',
    ]),
  ),
});

const schema = object(
  'The settings of an AdmissionCheck that has the cluster autoscaler add Nodes.',
  {
    spec: optional(spec),
  },
);

export type ProvisioningRequestConfig = ObjectOf<typeof schema>;
export const ProvisioningRequestConfig = defineResource({
  ...QUEUE_API,
  kind: 'ProvisioningRequestConfig',
  plural: 'provisioningrequestconfigs',
  shortNames: ['prc'],
  namespaced: false,
  schema,
  columns: [{ name: 'Class', type: 'string', jsonPath: '.spec.provisioningClassName' }],
});
