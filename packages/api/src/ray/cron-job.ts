import { flag, object, opaque, optional, text, time } from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';
import { rayJobSpec } from './job.js';

const schema = object('Makes a RayJob at set times.', {
  spec: optional(
    object('What to run, and when.', {
      schedule: text('Five cron fields, or a word such as @daily, or @every 90m.'),
      timeZone: optional(
        text("An IANA name, such as Europe/Paris. By default, the operator's.", { minLength: 1 }),
      ),
      suspend: optional(flag('Make no further RayJobs. Those that exist run on.')),
      jobTemplate: object('The spec of each RayJob.', {
        ...rayJobSpec.properties,
        spec: optional(opaque<object>("Not supported. The RayJob's fields go beside this one.")),
      }),
    }),
  ),
  status: optional(
    object('What has been done.', {
      lastScheduleTime: optional(time('The last scheduled time that got its RayJob.')),
    }),
  ),
});

export type RayCronJob = ObjectOf<typeof schema>;

export const RayCronJob = defineResource({
  group: 'ray.io',
  version: 'v1',
  kind: 'RayCronJob',
  plural: 'raycronjobs',
  namespaced: true,
  categories: ['all'],
  schema,
  columns: [
    { name: 'schedule', type: 'string', jsonPath: '.spec.schedule' },
    { name: 'timezone', type: 'string', jsonPath: '.spec.timeZone' },
    { name: 'last schedule', type: 'date', jsonPath: '.status.lastScheduleTime' },
    { name: 'age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
    { name: 'suspend', type: 'boolean', jsonPath: '.spec.suspend' },
    WAIT_COLUMN,
  ],
});
