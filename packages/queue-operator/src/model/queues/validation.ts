import {
  MULTIKUEUE,
  type AdmissionCheck,
  type ClusterQueue,
  type Cohort,
  type LocalQueue,
  type ResourceFlavor,
  type Topology,
} from '@headway-k8s/api';
import {
  isLabelKey,
  isLabelValue,
  parseQuantity,
  sameJson,
  type FieldError,
} from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { unsupported } from '../metadata.js';
import { oncePerSpec, type ClusterQueueSpec, type FlavorSpec, type QuotaSpec } from './spec.js';
import { HOSTNAME } from '../topology/assignment.js';

type Errors = Generator<FieldError>;

const MAX_NAMES = 256;
const MAX_QUOTAS_IN_GROUP = 512;
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

function* check(isValid: boolean, field: string, message: string): Errors {
  if (!isValid) yield { field, message };
}

function* refuse(isAsked: unknown, field: string, feature: string): Errors {
  if (isAsked !== undefined && isAsked !== false) yield unsupported(field, feature);
}

function* weightErrors({ fairSharing }: QuotaSpec): Errors {
  const weight = parseQuantity(fairSharing?.weight ?? 1) ?? -1n;
  yield* check(weight === 0n || weight > 1n, 'spec.fairSharing.weight', 'must be 0, or above 1e-9');
}

export function* onFlavorsErrors({
  admissionChecksStrategy,
  resourceGroups = [],
}: ClusterQueueSpec = {}): Errors {
  const listed = new Set(resourceGroups.flatMap(({ flavors }) => flavors.map(({ name }) => name)));
  for (const [c, { onFlavors = [] }] of (
    admissionChecksStrategy?.admissionChecks ?? []
  ).entries()) {
    for (const [f, flavor] of onFlavors.entries()) {
      const field = `spec.admissionChecksStrategy.admissionChecks[${c}].onFlavors[${f}]`;
      yield* check(listed.has(flavor), field, `${flavor} is not a flavor of this queue`);
    }
  }
}

function* policyErrors(spec: ClusterQueueSpec): Errors {
  const { reclaimWithinCohort = 'Never', borrowWithinCohort } = spec.preemption ?? {};
  yield* check(
    (borrowWithinCohort?.policy ?? 'Never') === 'Never' || reclaimWithinCohort !== 'Never',
    'spec.preemption.borrowWithinCohort.policy',
    'needs a reclaimWithinCohort other than Never',
  );
  const concurrent = spec.concurrentAdmissionPolicy;
  yield* refuse(concurrent, 'spec.concurrentAdmissionPolicy', 'concurrent admission');

  const { preference, whenCanBorrow, whenCanPreempt } = spec.flavorFungibility ?? {};
  yield* check(
    !preference || (whenCanBorrow === 'TryNextFlavor' && whenCanPreempt === 'TryNextFlavor'),
    'spec.flavorFungibility.preference',
    'needs whenCanBorrow and whenCanPreempt to be TryNextFlavor',
  );
}

type ResourceQuota = NonNullable<
  QuotaSpec['resourceGroups']
>[number]['flavors'][number]['resources'][number];

/** The field that names the parent cohort, and its value. */
interface Parent {
  readonly field: 'cohortName' | 'parentName';
  readonly name: string | undefined;
}

function* amountErrors(quota: ResourceQuota, path: string, parent: Parent): Errors {
  for (const field of ['nominalQuota', 'borrowingLimit', 'lendingLimit'] as const) {
    if (quota[field] === undefined) continue;
    const isAmount = (parseQuantity(quota[field]) ?? -1n) >= 0n;
    yield* check(isAmount, `${path}.${field}`, 'must be a quantity of 0 or more');
    const applies = field === 'nominalQuota' || !!parent.name;
    yield* check(applies, `${path}.${field}`, `needs spec.${parent.field}`);
  }
  // A cohort's lendingLimit may exceed its nominalQuota, as it also lends what its children have.
  if (parent.field === 'parentName') return;
  const lent = parseQuantity(quota.lendingLimit);
  const nominal = parseQuantity(quota.nominalQuota);
  const isItsOwn = lent === undefined || lent <= (nominal ?? lent);
  yield* check(isItsOwn, `${path}.lendingLimit`, 'must not exceed nominalQuota');
}

function* quotaErrors({ resourceGroups = [] }: QuotaSpec, parent: Parent): Errors {
  const seen = { resources: new Set<string>(), flavors: new Set<string>() };
  function* once(names: Set<string>, name: string, field: string): Errors {
    yield* check(!names.has(name), field, `${name} is listed twice`);
    names.add(name);
  }

  for (const [g, { coveredResources, flavors }] of resourceGroups.entries()) {
    const group = `spec.resourceGroups[${g}]`;
    const isSmall = coveredResources.length * flavors.length <= MAX_QUOTAS_IN_GROUP;
    yield* check(isSmall, group, `must have at most ${MAX_QUOTAS_IN_GROUP} quotas`);
    for (const [r, resource] of coveredResources.entries()) {
      const field = `${group}.coveredResources[${r}]`;
      yield* check(isLabelKey(resource), field, 'must be the name of a resource');
      yield* once(seen.resources, resource, field);
    }
    for (const [f, { name, resources }] of flavors.entries()) {
      const flavor = `${group}.flavors[${f}]`;
      yield* once(seen.flavors, name, `${flavor}.name`);
      const listed = resources.map((resource) => resource.name);
      const message = 'must list the coveredResources, in the same order';
      yield* check(sameJson(listed, coveredResources), `${flavor}.resources`, message);
      for (const [r, quota] of resources.entries()) {
        yield* amountErrors(quota, `${flavor}.resources[${r}]`, parent);
      }
    }
  }
  for (const [what, names] of Object.entries(seen)) {
    const message = `must have at most ${MAX_NAMES} ${what}`;
    yield* check(names.size <= MAX_NAMES, 'spec.resourceGroups', message);
  }
}

function* labelErrors(labels: Readonly<Record<string, string>> = {}, path: string): Errors {
  for (const [key, value] of Object.entries(labels)) {
    yield* check(
      isLabelKey(key) && isLabelValue(value),
      `${path}[${key}]`,
      'must be a valid label',
    );
  }
}

function* selectorErrors({ namespaceSelector = {} }: ClusterQueueSpec): Errors {
  const { matchLabels, matchExpressions = [] } = namespaceSelector;
  yield* labelErrors(matchLabels, 'spec.namespaceSelector.matchLabels');
  for (const [index, { key, operator, values = [] }] of matchExpressions.entries()) {
    const path = `spec.namespaceSelector.matchExpressions[${index}]`;
    const takesValues = ['In', 'NotIn'].includes(operator);
    const isKnown = takesValues || ['Exists', 'DoesNotExist'].includes(operator);
    yield* check(isLabelKey(key), `${path}.key`, 'must be a label key');
    yield* check(isKnown, `${path}.operator`, 'must be In, NotIn, Exists or DoesNotExist');
    const message = 'must be given for In and NotIn, and only for them';
    yield* check(!isKnown || takesValues === values.length > 0, `${path}.values`, message);
  }
}

function* taintErrors({ nodeTaints = [], tolerations = [] }: FlavorSpec): Errors {
  const anEffect = `must be one of ${EFFECTS.join(', ')}`;
  for (const [index, { key, value = '', effect }] of nodeTaints.entries()) {
    const path = `spec.nodeTaints[${index}]`;
    yield* check(isLabelKey(key), `${path}.key`, 'must be a label key');
    yield* check(isLabelValue(value), `${path}.value`, 'must be a label value');
    yield* check(EFFECTS.includes(effect), `${path}.effect`, anEffect);
  }
  for (const [index, toleration] of tolerations.entries()) {
    const path = `spec.tolerations[${index}]`;
    const { key, operator = '', value = '', effect, tolerationSeconds } = toleration;
    const exists = operator === 'Exists';
    const isKnown = ['', 'Equal', 'Exists'].includes(operator);
    yield* check(isKnown, `${path}.operator`, 'must be Equal or Exists');
    const aKey = 'must be a label key, or empty with Exists';
    yield* check(key ? isLabelKey(key) : exists, `${path}.key`, aKey);
    const aValue = 'must be a label value, and empty with Exists';
    yield* check(exists ? !value : isLabelValue(value), `${path}.value`, aValue);
    yield* check(!effect || EFFECTS.includes(effect), `${path}.effect`, anEffect);
    const mayExpire = tolerationSeconds === undefined || effect === 'NoExecute';
    yield* check(mayExpire, `${path}.tolerationSeconds`, 'needs the effect NoExecute');
  }
}

export const clusterQueueErrors = oncePerSpec((spec: ClusterQueueSpec = {}) => [
  ...policyErrors(spec),
  ...onFlavorsErrors(spec),
  ...weightErrors(spec),
  ...quotaErrors(spec, { field: 'cohortName', name: spec.cohortName }),
  ...selectorErrors(spec),
]);

function flavorsFor(resource: string, { resourceGroups = [] }: QuotaSpec = {}): string[] {
  return resourceGroups
    .filter(({ coveredResources }) => coveredResources.includes(resource))
    .flatMap(({ flavors }) => flavors.map(({ name }) => name));
}

/**
 * Refuses to rename a flavor that is in use. Its Workloads stay charged to the old name, so the new
 * name would give the same quota out again.
 */
export function renameErrors({ spec }: ClusterQueue, old: ClusterQueue): FieldError[] {
  return (old.status?.flavorsReservation ?? []).flatMap(({ name: flavor, resources }) =>
    resources.flatMap(({ name: resource, total }) => {
      const before = flavorsFor(resource, old.spec);
      const after = flavorsFor(resource, spec);
      const added = after.find((name) => !before.includes(name));
      const isDropped = before.includes(flavor) && !after.includes(flavor);
      if (!added || !isDropped || !parseQuantity(total)) return [];
      const message = `flavor ${added} cannot replace ${flavor}, of which Workloads hold ${total ?? 0} ${resource}. Wait for them to end, or keep ${flavor} listed with a quota of 0`;
      return [{ field: 'spec.resourceGroups', message }];
    }),
  );
}

export const cohortErrors = oncePerSpec((spec: NonNullable<Cohort['spec']> = {}) => [
  ...weightErrors(spec),
  ...quotaErrors(spec, { field: 'parentName', name: spec.parentName }),
]);

export function localQueueErrors(spec: LocalQueue['spec'] = {}): FieldError[] {
  return [...check(!!spec.clusterQueue, 'spec.clusterQueue', 'is required'), ...weightErrors(spec)];
}

export function admissionCheckErrors(spec: AdmissionCheck['spec']): FieldError[] {
  const field = 'spec.controllerName';
  return spec?.controllerName === MULTIKUEUE
    ? [unsupported(field, 'MultiKueue')]
    : [...check(!!spec, field, 'is required')];
}

export function flavorErrors(spec: FlavorSpec = {}): FieldError[] {
  return [...labelErrors(spec.nodeLabels, 'spec.nodeLabels'), ...taintErrors(spec)];
}

/** Running Pods are pinned to Nodes that were chosen by these fields. */
export function flavorUpdateErrors(
  { spec = {} }: ResourceFlavor,
  { spec: old = {} }: ResourceFlavor,
): FieldError[] {
  return (old.topologyName ? (['topologyName', 'nodeLabels'] as const) : []).flatMap((field) => [
    ...check(
      sameJson(spec[field], old[field]),
      `spec.${field}`,
      'cannot be changed once there is a topologyName',
    ),
  ]);
}

export function topologyErrors({ spec: { levels } }: Topology): FieldError[] {
  const labels = levels.map(({ nodeLabel }) => nodeLabel);
  return labels.flatMap((label, index) => {
    const field = `spec.levels[${index}].nodeLabel`;
    return [
      ...check(isLabelKey(label), field, 'must be a label key'),
      ...check(labels.indexOf(label) === index, field, `${label} is listed twice`),
      ...check(
        label !== HOSTNAME || index === labels.length - 1,
        field,
        `${HOSTNAME} can only be the last level`,
      ),
    ];
  });
}

/** Refuses what a ClusterQueue asks for and the operator is not set up to do. */
export function unconfiguredErrors(
  spec: ClusterQueueSpec | undefined,
  settings: QueueSettings,
): FieldError[] {
  const isByUsage = spec?.admissionScope?.admissionMode === 'UsageBasedAdmissionFairSharing';
  const message = "needs admissionFairSharing in the operator's Configuration";
  return [
    ...check(
      !isByUsage || !!settings.admissionFairSharing,
      'spec.admissionScope.admissionMode',
      message,
    ),
  ];
}
