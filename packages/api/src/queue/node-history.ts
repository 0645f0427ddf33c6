import { flag, int32, listOf, object, oneOf, optional, text, time } from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';

const name = (description: string) => text(description, { maxLength: 253 });

const failure = object('An attempt of a queued job that failed or stalled first on this Node.', {
  job: object('The job.', {
    kind: name('Its kind.'),
    namespace: name('Its namespace.'),
    name: name('Its name.'),
    uid: name('What tells it from any other job.'),
  }),
  tenant: name("The job's namespace or ClusterQueue."),
  pod: name('The Pod at fault.'),
  reason: name('The cause, as one CamelCase word.'),
  exitCode: optional(int32("That of the Pod's first container to fail.")),
  usesGpu: optional(flag('Whether the Pod asked for a GPU.')),
  startedAt: time('When the Pod was created.'),
  failedAt: time('When it failed, or its stall had lasted too long.'),
  alsoOn: optional(
    listOf('Other Nodes that may be at fault just as well.', name('A Node.'), { maxItems: 16 }),
  ),
  retry: optional(
    object("The job's next attempt, if that runs on other Nodes alone.", {
      node: name('One of its Nodes.'),
      startedAt: time('When its Pods started.'),
      didWell: optional(flag('Whether it has succeeded, or has run for long enough.')),
    }),
  ),
  witnesses: optional(
    listOf('Tenants whose Pods ran on through the failure, on other Nodes.', name('A tenant.'), {
      maxItems: 2,
    }),
  ),
  dismissed: optional(
    oneOf(
      'Why it does not count: a later Pod did well on this Node, or jobs failed on many Nodes at that time.',
      ['NodeDidWell', 'Outage'],
    ),
  ),
});

const problem = object('A condition or a taint that a monitor has put on the Node.', {
  type: oneOf('Which of the two.', ['Condition', 'Taint']),
  name: text("The condition's type, or the taint's key."),
  message: optional(text("The monitor's own words.")),
  since: optional(time('When it was reported.')),
});

const schema = object('The recent failures of queued jobs on the Node of the same name.', {
  spec: object('What has happened.', {
    failures: optional(listOf('Oldest first.', failure, { maxItems: 32 })),
    clearedAt: optional(
      time('Failures up to this time do not count, and a suspicion from before it ends.'),
    ),
  }),
  status: optional(
    object('What the queue operator makes of it.', {
      suspect: optional(
        object('Set while the Node is suspect.', {
          message: text('Why.'),
          since: time('When it became suspect.'),
          until: time('When it is tried again.'),
        }),
      ),
      avoided: optional(flag('Whether the Node is among those that new Pods are kept off.')),
      judgedTo: optional(time('Failures up to this time led to a suspicion that has ended.')),
      problems: optional(listOf('What monitors report of it now.', problem)),
    }),
  ),
});

export type NodeHistory = ObjectOf<typeof schema>;
export const NodeHistory = defineResource({
  group: 'headway.dev',
  version: 'v1alpha1',
  kind: 'NodeHistory',
  plural: 'nodehistories',
  namespaced: false,
  schema,
  columns: [
    { name: 'Suspect Until', type: 'string', jsonPath: '.status.suspect.until' },
    { name: 'Avoided', type: 'boolean', jsonPath: '.status.avoided' },
    WAIT_COLUMN,
  ],
});
