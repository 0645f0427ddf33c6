// Fields that several of the queue's kinds share.
import type { TSchema } from 'typebox';
import {
  amount,
  int32,
  int64,
  keyedList,
  listOf,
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

export const SOME = { minItems: 1, maxItems: 64 };

const resourceQuota = object('The quota of one resource in one flavor.', {
  name: text('The name of the resource.'),
  nominalQuota: quantity('How much is its own.'),
  borrowingLimit: optional(quantity('How much more may come from its cohort. By default, any.')),
  lendingLimit: optional(quantity('How much of it the cohort may take. By default, all.')),
});

const flavorQuotas = object('The quotas of one flavor.', {
  name: objectName('The name of a ResourceFlavor. A ClusterQueue is inactive while it is missing.'),
  resources: keyedList('One for each covered resource, in order.', 'name', resourceQuota, SOME),
});

const resourceGroup = object('Resources that a pod set takes from one and the same flavor.', {
  coveredResources: listOf('The resources.', text('Such as cpu, memory or pods.'), SOME),
  flavors: keyedList('The flavors, in the order they are tried.', 'name', flavorQuotas, SOME),
});

export const resourceGroups = listOf('The quota.', resourceGroup, { maxItems: 16 });

export const fairSharing = object('Its claim on spare quota, when fair sharing is configured.', {
  weight: optional(
    quantity('With twice the weight it may borrow twice as much. With 0 it comes last.', {
      default: 1,
    }),
  ),
});

export const weightedShare = int64(
  'The most that it borrows of any resource, in thousandths of what its cohort has, over its weight.',
);

export const fairSharingStatus = object('Written when fair sharing is configured.', {
  weightedShare,
});

export const workloadCounts = {
  pendingWorkloads: optional(int32('Workloads that wait for quota.')),
  reservingWorkloads: optional(int32('Unfinished Workloads that hold quota.')),
  admittedWorkloads: optional(int32('Unfinished Workloads that are admitted.')),
};

export function flavorTotals<CustomResource extends TSchema>(
  description: string,
  resource: CustomResource,
) {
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
