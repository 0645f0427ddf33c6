import {
  errorIf,
  isLabelKey,
  isLabelValue,
  parseDuration,
  parseQuantity,
  readFlags,
  readGates,
  schemaErrors,
  type FieldError,
  type LabelSelector,
  type OperatorSettings,
} from '@headway-k8s/core';
import { GATES, knownGates } from './feature-gates.js';
import { ConfigurationFile, V1BETA1 } from './file.js';
import { FLAGS, SUSPECT_FLAGS } from './flags.js';
import { readIntegrations } from './integrations.js';
import { DEFAULT_READY_TIMEOUT_SECONDS, DEFAULT_SETTINGS, type QueueSettings } from './settings.js';

function secondsIn(field: string, value: unknown, errors: FieldError[]): number | undefined {
  if (value === undefined || value === 0) return value;
  const milliseconds = typeof value === 'string' ? parseDuration(value) : undefined;
  if (milliseconds !== undefined) return milliseconds / 1000;
  errors.push({ field, message: 'must be a duration, such as 90s or 1h30m' });
  return undefined;
}

/** In v1beta1 a block counts only with `enable`. In v1beta2 it counts by being there. */
function isEnabled(
  file: ConfigurationFile,
  name: 'fairSharing' | 'waitForPodsReady',
  errors: FieldError[],
): boolean {
  const enable = file[name]?.enable;
  if (file.apiVersion === V1BETA1) return enable === true;
  if (enable !== undefined) errors.push({ field: `${name}.enable`, message: 'is only in v1beta1' });
  return file[name] !== undefined;
}

function readPodsReady(file: ConfigurationFile, isGatedOff: boolean, errors: FieldError[]) {
  const isGiven = isEnabled(file, 'waitForPodsReady', errors);
  const isOld = file.apiVersion === V1BETA1;
  if (isGiven && isGatedOff) {
    errors.push({
      field: 'waitForPodsReady',
      message: 'is set, but so is DisableWaitForPodsReady',
    });
  }
  if (isGatedOff || (isOld && !isGiven)) return { waitForPodsReady: undefined };

  const { timeout, recoveryTimeout, blockAdmission = isOld } = file.waitForPodsReady ?? {};
  const strategy = file.waitForPodsReady?.requeuingStrategy ?? {};
  const unlessZero = (seconds: number | undefined) => (seconds === 0 ? undefined : seconds);
  const timeoutSeconds =
    unlessZero(secondsIn('waitForPodsReady.timeout', timeout, errors)) ??
    DEFAULT_READY_TIMEOUT_SECONDS;
  const recovery = secondsIn('waitForPodsReady.recoveryTimeout', recoveryTimeout, errors);
  return {
    waitForPodsReady: {
      timeoutSeconds,
      recoveryTimeoutSeconds: unlessZero(recovery ?? timeoutSeconds),
      blockAdmission,
      requeuingTimestamp: strategy.timestamp ?? 'Eviction',
    },
    backoff: {
      baseSeconds: strategy.backoffBaseSeconds ?? DEFAULT_SETTINGS.backoff.baseSeconds,
      maxSeconds: strategy.backoffMaxSeconds ?? DEFAULT_SETTINGS.backoff.maxSeconds,
      limitCount: strategy.backoffLimitCount,
    },
  };
}

function readFairSharing(file: ConfigurationFile, errors: FieldError[]) {
  if (!isEnabled(file, 'fairSharing', errors)) return undefined;
  const both = ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'] as const;
  const given = file.fairSharing?.preemptionStrategies ?? [];
  const preemptionStrategies = given.length === 0 && file.apiVersion === V1BETA1 ? both : given;
  if (preemptionStrategies.length !== 1 && preemptionStrategies.join() !== both.join()) {
    const message = `must list ${both.join(' or ')}, or both in that order`;
    errors.push({ field: 'fairSharing.preemptionStrategies', message });
  }
  return { preemptionStrategies };
}

const DEFAULT_SAMPLING_SECONDS = 300;

function readUsageSharing(
  { admissionFairSharing: given }: ConfigurationFile,
  errors: FieldError[],
) {
  if (!given) return undefined;
  const field = 'admissionFairSharing.usageHalfLifeTime';
  const halfLifeSeconds = secondsIn(field, given.usageHalfLifeTime ?? 0, errors);
  if (halfLifeSeconds === 0) errors.push({ field, message: 'is required, and must be above 0' });
  const sampling = secondsIn(
    'admissionFairSharing.usageSamplingInterval',
    given.usageSamplingInterval,
    errors,
  );
  return {
    halfLifeSeconds: halfLifeSeconds ?? 0,
    samplingSeconds: sampling || DEFAULT_SAMPLING_SECONDS,
    resourceWeights: given.resourceWeights ?? {},
  };
}

function mappingErrors({ deviceClassMappings }: QueueSettings['resources']): FieldError[] {
  const seen = new Set<string>();
  return deviceClassMappings.flatMap(({ name, deviceClassNames }, index) => {
    const field = `resources.deviceClassMappings[${index}]`;
    const repeated = deviceClassNames.filter((one) => seen.size === seen.add(one).size);
    return [
      ...errorIf(
        !isLabelKey(name) || name === 'pods',
        `${field}.name`,
        'must be the name of a resource, other than pods',
      ),
      ...errorIf(
        repeated[0],
        `${field}.deviceClassNames`,
        `${repeated.join(', ')} is mapped twice`,
      ),
    ];
  });
}

function resourceErrors(resources: QueueSettings['resources']): FieldError[] {
  const { transformations, excludeResourcePrefixes, quotaCheckStrategy } = resources;
  const errors = transformations.flatMap(({ input, multiplyBy, outputs = {} }, index) => {
    const field = `resources.transformations[${index}]`;
    const isRepeated = transformations.findIndex((other) => other.input === input) !== index;
    const message = 'must be a quantity, such as 2 or 5Gi';
    const namingPods = [
      input === 'pods' && 'input',
      multiplyBy === 'pods' && 'multiplyBy',
      Object.hasOwn(outputs, 'pods') && 'outputs[pods]',
    ].filter((part) => part !== false);
    return [
      ...namingPods.map((part) => ({
        field: `${field}.${part}`,
        message: 'cannot be pods, which the queue counts itself',
      })),
      ...(isRepeated ? [{ field: `${field}.input`, message: `${input} is listed twice` }] : []),
      ...Object.entries(outputs)
        .filter(([, factor]) => parseQuantity(factor) === undefined)
        .map(([name]) => ({ field: `${field}.outputs[${name}]`, message })),
    ];
  });
  if (quotaCheckStrategy === 'IgnoreUndeclared' && excludeResourcePrefixes.length > 0) {
    const message = 'cannot be combined with quotaCheckStrategy IgnoreUndeclared';
    errors.push({ field: 'resources.excludeResourcePrefixes', message });
  }
  return errors;
}

function selectorErrors(selector: LabelSelector): FieldError[] {
  const field = 'managedJobsNamespaceSelector';
  const requirements = [
    ...Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({
      key,
      operator: 'In',
      values: [value],
    })),
    ...(selector.matchExpressions ?? []),
  ];
  const malformed = requirements.filter(
    ({ key, operator, values = [] }) =>
      !isLabelKey(key) ||
      !values.every(isLabelValue) ||
      operator.endsWith('In') !== values.length > 0,
  );
  return malformed.map(({ key }) => ({ field, message: `its requirement on ${key} is not valid` }));
}

export function readSettings(
  given: OperatorSettings,
): QueueSettings | { readonly errors: FieldError[] } {
  const { fields, ownNamespace } = given;
  const errors = schemaErrors(ConfigurationFile, fields);
  const file: ConfigurationFile = errors.length > 0 ? {} : fields;
  const gates = readGates(GATES, { featureGates: knownGates(given) }, errors);
  // `default` is the operator's own whenever it runs outside a cluster, and users' jobs are there.
  const exemptNamespaces = [...new Set(['kube-system', ownNamespace])].filter(
    (name) => name !== 'default',
  );
  const { managedJobsNamespaceSelector, manageJobsWithoutQueueName = false } = file;
  const retained = (name: 'afterFinished' | 'afterDeactivatedByKueue') =>
    secondsIn(
      `objectRetentionPolicies.workloads.${name}`,
      file.objectRetentionPolicies?.workloads?.[name],
      errors,
    );

  const settings: QueueSettings = {
    ...DEFAULT_SETTINGS,
    ...readPodsReady(file, gates.DisableWaitForPodsReady, errors),
    ...readIntegrations(file, errors),
    ...readFlags(FLAGS, given, errors),
    suspects: readFlags(SUSPECT_FLAGS, given, errors),
    fairSharing: readFairSharing(file, errors),
    admissionFairSharing: readUsageSharing(file, errors),
    hasPreciseReasons: gates.UnadmittedWorkloadsObservability,
    defaultsPriorityClass: gates.WorkloadPriorityClassDefaulting,
    servesVisibility: gates.VisibilityOnDemand,
    topology: gates.TopologyAwareScheduling
      ? { fillsGaps: gates.TASProfileMixed, replacesNodes: gates.TASFailedNodeReplacement }
      : undefined,
    resources: { ...DEFAULT_SETTINGS.resources, ...file.resources },
    exemptNamespaces,
    manageJobsWithoutQueueName,
    managedJobsNamespaceSelector,
    reclaimablePods: gates.ReclaimablePods,
    localQueueMetrics: gates.LocalQueueMetrics,
    refusesOldOnFlavors: gates.RejectUpdatesToCQWithInvalidOnFlavors,
    resourceMetrics: file['metrics.enableClusterQueueResources'],
    retention: {
      afterFinishedSeconds: retained('afterFinished'),
      afterDeactivatedSeconds: retained('afterDeactivatedByKueue'),
    },
  };
  errors.push(...resourceErrors(settings.resources), ...mappingErrors(settings.resources));
  if (managedJobsNamespaceSelector) {
    errors.push(...selectorErrors(managedJobsNamespaceSelector));
  }
  return errors.length > 0 ? { errors } : settings;
}
