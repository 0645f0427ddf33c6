// Fields that several of the queue's kinds share.
import type { TSchema } from 'typebox';
import {
  amount,
  int32,
  int64,
  keyedList,
  object,
  oneOf,
  optional,
  quantity,
  text,
} from '../schema/fields.js';

export const QUEUE_API = { group: 'kueue.x-k8s.io', version: 'v1beta2' } as const;

/** Ends the description of a field that is declared only so that it can be refused by name. */
export const UNSUPPORTED = 'Not supported: it is refused.';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';

export function objectName(description: string, more = {}) {
  return text(description, { maxLength: 253, pattern: `^${LABEL}(\\.${LABEL})*$`, ...more });
}

export function podSetName(description: string, more = {}) {
  return text(description, { maxLength: 63, pattern: `^${LABEL}$`, ...more });
}

export const stopPolicy = oneOf(
  'Hold admits nothing new. HoldAndDrain also evicts what is running. None lifts either.',
  ['None', 'Hold', 'HoldAndDrain'],
  { default: 'None' },
);

export const fairSharing = object('The claim of this queue under fair sharing.', {
  weight: optional(quantity('Only 1 is supported; any other is refused.', { default: 1 })),
});

export const weightedShare = int64('The share under fair sharing. Never written.');

export const workloadCounts = {
  pendingWorkloads: optional(int32('Workloads that wait for quota.')),
  reservingWorkloads: optional(int32('Unfinished Workloads that hold quota.')),
  admittedWorkloads: optional(int32('Unfinished Workloads that are admitted.')),
};

export function flavorTotals<Resource extends TSchema>(description: string, resource: Resource) {
  const flavor = object('The totals of one flavor.', {
    name: objectName('The name of the ResourceFlavor.'),
    resources: keyedList('A total for each resource.', 'name', resource, { maxItems: 64 }),
  });
  return keyedList(description, 'name', flavor, { maxItems: 256 });
}

export const resourceTotal = {
  name: text('The name of the resource.'),
  total: optional(amount('How much of it is taken.')),
};

export const toleration = object('Lets Pods onto Nodes with a matching taint.', {
  key: optional(text('The key of the taint. Empty, with Exists, matches every taint.')),
  operator: optional(text('Equal, which is the default, or Exists.')),
  value: optional(text('The value of the taint, for Equal.')),
  effect: optional(text('The effect of the taint. Empty matches every effect.')),
  tolerationSeconds: optional(int64('How long a NoExecute taint is tolerated.')),
});
