import { object, optional } from '../schema/fields.js';
import { defineResource, type ObjectOf } from '../schema/resource.js';
import { fairSharing, fairSharingStatus, objectName, QUEUE_API, resourceGroups } from './fields.js';

const spec = object('Its place in the tree, and the quota that it adds to that of its members.', {
  parentName: optional(objectName('The cohort that it belongs to. That needs no Cohort object.')),
  resourceGroups: optional(resourceGroups),
  fairSharing: optional(fairSharing),
});

const schema = object('ClusterQueues, and other cohorts, that lend each other unused quota.', {
  spec: optional(spec),
  status: optional(object('What it borrows now.', { fairSharing: optional(fairSharingStatus) })),
});

export type Cohort = ObjectOf<typeof schema>;
export const Cohort = defineResource({
  ...QUEUE_API,
  kind: 'Cohort',
  plural: 'cohorts',
  shortNames: ['co'],
  namespaced: false,
  schema,
  columns: [{ name: 'Parent', type: 'string', jsonPath: '.spec.parentName' }],
});
