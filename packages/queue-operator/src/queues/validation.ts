import type { LocalQueue } from '@headway-k8s/api';
import { ONE, parseQuantity } from '@headway-k8s/api/internal';
import { isLabelKey, isLabelValue, sameJson, type FieldError } from '@headway-k8s/core';
import type { ClusterQueueSpec, FlavorSpec } from '../scheduler/offer.js';
import { unsupported } from '../workload/unsupported.js';

type Errors = Generator<FieldError>;

const MOST_NAMES = 256;
const MOST_QUOTAS_IN_GROUP = 512;
const EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

function* check(holds: boolean, field: string, message: string): Errors {
  if (!holds) yield { field, message };
}

function* refuse(isAsked: unknown, field: string, feature: string): Errors {
  if (isAsked !== undefined && isAsked !== false) yield unsupported(field, feature);
}

function* weightErrors({ fairSharing }: Pick<ClusterQueueSpec, 'fairSharing'>): Errors {
  const isWeighted = parseQuantity(fairSharing?.weight ?? 1) !== ONE;
  yield* refuse(isWeighted, 'spec.fairSharing.weight', 'fair sharing');
}

function* featureErrors(spec: ClusterQueueSpec): Errors {
  const { withinClusterQueue, reclaimWithinCohort, borrowWithinCohort } = spec.preemption ?? {};
  const preemption = {
    withinClusterQueue,
    reclaimWithinCohort,
    'borrowWithinCohort.policy': borrowWithinCohort?.policy,
    'borrowWithinCohort.maxPriorityThreshold': borrowWithinCohort?.maxPriorityThreshold,
  };
  for (const [name, setting = 'Never'] of Object.entries(preemption)) {
    yield* refuse(setting !== 'Never', `spec.preemption.${name}`, 'preemption');
  }
  yield* refuse(spec.cohortName, 'spec.cohortName', 'a cohort');
  yield* refuse(spec.admissionChecksStrategy, 'spec.admissionChecksStrategy', 'an admission check');
  yield* weightErrors(spec);
  const isByUsage = spec.admissionScope?.admissionMode === 'UsageBasedAdmissionFairSharing';
  yield* refuse(isByUsage, 'spec.admissionScope.admissionMode', 'admission fair sharing');
  const concurrent = spec.concurrentAdmissionPolicy;
  yield* refuse(concurrent, 'spec.concurrentAdmissionPolicy', 'concurrent admission');

  const { preference, whenCanBorrow, whenCanPreempt } = spec.flavorFungibility ?? {};
  yield* check(
    !preference || (whenCanBorrow === 'TryNextFlavor' && whenCanPreempt === 'TryNextFlavor'),
    'spec.flavorFungibility.preference',
    'needs whenCanBorrow and whenCanPreempt to be TryNextFlavor',
  );
}

function* quotaErrors({ resourceGroups = [] }: ClusterQueueSpec): Errors {
  const seen = { resources: new Set<string>(), flavors: new Set<string>() };
  function* once(names: Set<string>, name: string, field: string): Errors {
    yield* check(!names.has(name), field, `${name} is listed twice`);
    names.add(name);
  }

  for (const [g, { coveredResources, flavors }] of resourceGroups.entries()) {
    const group = `spec.resourceGroups[${g}]`;
    const isSmall = coveredResources.length * flavors.length <= MOST_QUOTAS_IN_GROUP;
    yield* check(isSmall, group, `must have at most ${MOST_QUOTAS_IN_GROUP} quotas`);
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
      for (const [r, { nominalQuota, borrowingLimit, lendingLimit }] of resources.entries()) {
        const quota = `${flavor}.resources[${r}]`;
        const isAmount = (parseQuantity(nominalQuota) ?? -1n) >= 0n;
        yield* check(isAmount, `${quota}.nominalQuota`, 'must be a quantity of 0 or more');
        yield* refuse(borrowingLimit, `${quota}.borrowingLimit`, 'borrowing');
        yield* refuse(lendingLimit, `${quota}.lendingLimit`, 'lending');
      }
    }
  }
  for (const [what, names] of Object.entries(seen)) {
    const message = `must have at most ${MOST_NAMES} ${what}`;
    yield* check(names.size <= MOST_NAMES, 'spec.resourceGroups', message);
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

export function clusterQueueErrors(spec: ClusterQueueSpec = {}): FieldError[] {
  return [...featureErrors(spec), ...quotaErrors(spec), ...selectorErrors(spec)];
}

export function localQueueErrors(spec: LocalQueue['spec'] = {}): FieldError[] {
  return [...check(!!spec.clusterQueue, 'spec.clusterQueue', 'is required'), ...weightErrors(spec)];
}

export function flavorErrors(spec: FlavorSpec = {}): FieldError[] {
  return [
    ...refuse(spec.topologyName, 'spec.topologyName', 'placement by topology'),
    ...labelErrors(spec.nodeLabels, 'spec.nodeLabels'),
    ...taintErrors(spec),
  ];
}
