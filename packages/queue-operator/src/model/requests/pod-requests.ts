import {
  byName,
  filterAmounts,
  firstAmounts,
  maxAmounts,
  ONE,
  parseQuantity,
  readAmounts,
  resourcesAbove,
  sameJson,
  sumAmounts,
  totalRequests,
  withDefaultRequests,
  writeAmounts,
  type Amounts,
  type LimitRange,
  type Resources,
  type RuntimeClass,
} from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import type { PodShape } from './pod-shape.js';

/** One entry of a LimitRange. */
export interface LimitRule {
  readonly source: string;
  readonly type: string;
  readonly defaults: Resources;
  readonly min: Amounts;
  readonly max: Amounts;
  readonly maxRatio: Amounts;
}

export function limitRules(ranges: readonly LimitRange[]): LimitRule[] {
  return ranges.toSorted(byName).flatMap(({ metadata, spec }) =>
    (spec?.limits ?? []).map((item) => ({
      source: metadata.name,
      type: item.type,
      defaults: { requests: readAmounts(item.defaultRequest), limits: readAmounts(item.default) },
      min: readAmounts(item.min),
      max: readAmounts(item.max),
      maxRatio: readAmounts(item.maxLimitRequestRatio),
    })),
  );
}

function withLimitRange<R extends Resources>(own: R, rules: readonly LimitRule[]): R {
  const defaults = rules.map((rule) => rule.defaults);
  const limits = firstAmounts([own.limits, ...defaults.map((d) => d.limits)]);
  const requests = firstAmounts([own.requests, ...defaults.map((d) => d.requests), limits]);
  return { ...own, limits, requests };
}

/** The resources whose limit is more than `ratios` allows for their request. */
function aboveRatio({ requests, limits }: Resources, ratios: Amounts): string[] {
  return [...ratios].flatMap(([resource, ratio]) => {
    const request = requests.get(resource);
    const isAbove = request !== undefined && (limits.get(resource) ?? 0n) * ONE > request * ratio;
    return isAbove ? [resource] : [];
  });
}

/** A Pod's requests and limits as a LimitRange sees them, which is without its overhead. */
function wholePod(pod: PodShape): Resources {
  const total = (part: keyof Resources) => {
    const pick = <R extends Resources>(one: R): R => ({ ...one, requests: one[part] });
    return totalRequests({
      containers: pod.containers.map(pick),
      initContainers: pod.initContainers.map(pick),
      podLevel: pod.podLevel && pick(pod.podLevel),
      overhead: new Map(),
    });
  };
  return { requests: total('requests'), limits: total('limits') };
}

const say = (subject: string, resources: string[], what: string) =>
  resources.map((resource) => `${subject} has ${resource} ${what}`);

function aboveOwnLimit(subject: string, { requests, limits }: Resources): string[] {
  return say(subject, resourcesAbove(requests, limits), 'requests above its limit');
}

function outsideRange(subject: string, own: Resources, rule: LimitRule): string[] {
  const range = `LimitRange ${rule.source}`;
  const most = maxAmounts([own.requests, own.limits]);
  return [
    ...say(subject, resourcesAbove(most, rule.max), `above the maximum of ${range}`),
    ...say(subject, resourcesAbove(rule.min, own.requests), `below the minimum of ${range}`),
    ...say(subject, aboveRatio(own, rule.maxRatio), `above the maxLimitRequestRatio of ${range}`),
  ];
}

/** The Pod as the API server will make it under this RuntimeClass, or why it will refuse to. */
export function withRuntimeClass(
  pod: PodShape,
  { metadata, overhead: fixed, scheduling }: RuntimeClass,
): PodShape | string {
  const overhead = readAmounts(fixed?.podFixed);
  if (pod.overhead.size > 0 && !sameJson(writeAmounts(pod.overhead), writeAmounts(overhead))) {
    return `the overhead differs from that of RuntimeClass ${metadata.name}`;
  }
  const nodeSelector = new Map(pod.nodeSelector);
  for (const [key, value] of Object.entries(scheduling?.nodeSelector ?? {})) {
    if ((nodeSelector.get(key) ?? value) !== value) {
      return `the nodeSelector contradicts RuntimeClass ${metadata.name}, which has ${key}=${value}`;
    }
    nodeSelector.set(key, value);
  }
  const tolerations = [...pod.tolerations, ...(scheduling?.tolerations ?? [])];
  return { ...pod, overhead, nodeSelector, tolerations };
}

/** What one Pod is charged, and why the API server would refuse to create it, if it would. */
export function effectiveRequests(
  pod: PodShape,
  rules: readonly LimitRule[],
): { readonly requests: Amounts; readonly violations: readonly string[] } {
  const forContainer = rules.filter(({ type }) => type === 'Container');
  const forPod = rules.filter(({ type }) => type === 'Pod');
  const own = withDefaultRequests(pod);
  const filled: PodShape = {
    ...own,
    containers: own.containers.map((container) => withLimitRange(container, forContainer)),
    initContainers: own.initContainers.map((container) => withLimitRange(container, forContainer)),
  };
  const ofContainers = (list: 'containers' | 'initContainers') =>
    filled[list].flatMap((container, index) => [
      ...aboveOwnLimit(`${list}[${index}]`, container),
      ...forContainer.flatMap((rule) => outsideRange(`${list}[${index}]`, container, rule)),
    ]);
  return {
    requests: totalRequests(filled),
    violations: [
      ...ofContainers('containers'),
      ...ofContainers('initContainers'),
      ...(filled.podLevel ? aboveOwnLimit('the Pod', filled.podLevel) : []),
      ...forPod.flatMap((rule) => outsideRange('the Pod', wholePod(filled), rule)),
    ],
  };
}

/** What one Pod's requests count as against quota, by the `resources` settings. */
export function transformResources(
  requests: Amounts,
  { excludeResourcePrefixes, transformations }: QueueSettings['resources'],
): Amounts {
  const inputs = filterAmounts(
    requests,
    (name) => !excludeResourcePrefixes.some((p) => name.startsWith(p)),
  );
  const applying = transformations.filter(({ input }) => inputs.has(input));

  // Products stay unscaled until all are added up, so that rounding happens once.
  const products = sumAmounts(
    applying.map(({ input, multiplyBy = '', outputs = {} }) => {
      // An excluded resource is not charged itself, but still multiplies.
      const base = (inputs.get(input) ?? 0n) * (requests.get(multiplyBy) ?? ONE);
      const factors = Object.entries(outputs);
      return new Map(factors.map(([name, factor]) => [name, base * (parseQuantity(factor) ?? 0n)]));
    }),
  );
  const scale = ONE * ONE;
  const generated = new Map(
    [...products].map(([name, total]) => [name, total > 0n ? (total + scale - 1n) / scale : 0n]),
  );
  const isReplaced = (name: string) =>
    applying.some(({ input, strategy }) => input === name && strategy === 'Replace');
  return sumAmounts([filterAmounts(inputs, (name) => !isReplaced(name)), generated]);
}
