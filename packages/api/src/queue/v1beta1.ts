// The earlier version of the queue's kinds, defined by its differences from the stored one.
import type { TObject, TSchema } from 'typebox';
import { int32, listOf, oneOf, rules, text } from '../schema/fields.js';
import type { EarlierVersion, ResourceDefinition } from '../schema/resource.js';

/** By field: its schema, its name in the stored version, the changes inside it, or null if absent. */
interface Changes {
  readonly [field: string]:
    | { readonly is: TSchema }
    | { readonly was: string }
    | { readonly within: Changes; readonly more?: object }
    | null;
}

function changed(schema: TSchema, changes: Changes): TObject {
  const before = (schema as TObject).properties;
  const renamed = Object.values(changes).flatMap((change) =>
    change && 'was' in change ? [change.was] : [],
  );
  const kept = Object.entries(before).filter(
    ([field]) => !renamed.includes(field) && !(field in changes),
  );
  const added = Object.entries(changes).flatMap(([field, change]) => {
    if (!change) return [];
    if ('within' in change)
      return [[field, { ...changed(before[field] ?? {}, change.within), ...change.more }]];
    return [[field, 'is' in change ? change.is : before[change.was]]];
  });
  return { ...schema, properties: Object.fromEntries([...kept, ...added]) as object } as TObject;
}

const search = (description: string, old: string, usual: string) => ({
  is: oneOf(`${description} ${old} means MayStopSearch.`, ['MayStopSearch', 'TryNextFlavor', old], {
    default: usual,
  }),
});

const CHANGES: Readonly<Record<string, Changes>> = {
  Workload: {
    spec: {
      within: {
        priorityClassRef: null,
        priorityClassName: { is: text('The class that the priority came from.') },
        priorityClassSource: {
          is: oneOf('The kind of that class.', [
            'kueue.x-k8s.io/workloadpriorityclass',
            'scheduling.k8s.io/priorityclass',
            '',
          ]),
        },
      },
    },
    status: {
      within: {
        accumulatedPastExexcutionTimeSeconds: { was: 'accumulatedPastExecutionTimeSeconds' },
      },
    },
  },
  ClusterQueue: {
    spec: {
      within: {
        cohort: { was: 'cohortName' },
        admissionChecks: {
          is: listOf('Checks for every flavor.', text('The name of an AdmissionCheck.')),
        },
        flavorFungibility: {
          within: {
            whenCanBorrow: search(
              'For a flavor that fits by borrowing.',
              'Borrow',
              'MayStopSearch',
            ),
            whenCanPreempt: search(
              'For a flavor that fits by preempting.',
              'Preempt',
              'TryNextFlavor',
            ),
          },
        },
      },
      more: rules([
        '!has(self.admissionChecks) || size(self.admissionChecks) == 0 || !has(self.admissionChecksStrategy)',
        'admissionChecks cannot go with admissionChecksStrategy',
      ]),
    },
  },
  LocalQueue: { status: { within: { flavorUsage: { was: 'flavorsUsage' } } } },
  AdmissionCheck: {
    spec: {
      within: {
        retryDelayMinutes: { is: int32('Has no effect, as in Kueue, and is not stored.') },
      },
    },
  },
};

/** The API server itself converts the others, by changing `apiVersion` alone. */
const CONVERTED = ['Workload', 'ClusterQueue', 'LocalQueue'];

export function withV1beta1(resource: ResourceDefinition): ResourceDefinition {
  const { kind, schema, columns } = resource;
  const earlier: EarlierVersion = {
    version: 'v1beta1',
    schema: changed(schema, CHANGES[kind] ?? {}),
    columns: columns?.map((column) => ({
      ...column,
      jsonPath: column.jsonPath.replace('.cohortName', '.cohort'),
    })),
    convertedBy: CONVERTED.includes(kind) ? 'headway-queue-operator' : undefined,
  };
  return { ...resource, earlier };
}
