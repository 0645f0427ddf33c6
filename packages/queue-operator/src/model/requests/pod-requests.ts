import {
  byName,
  filterAmounts,
  firstAmounts,
  maxAmounts,
  ONE,
  parseQuantity,
  readAmounts,
  resourcesAbove,
  sumAmounts,
  totalRequests,
  withDefaultRequests,
  type Amounts,
  type LimitRange,
  type Resources,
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
}

export function limitRules(ranges: readonly LimitRange[]): LimitRule[] {
  return ranges.toSorted(byName).flatMap(({ metadata, spec }) =>
    (spec?.limits ?? []).map((item) => ({
      source: metadata.name,
      type: item.type,
      defaults: { requests: readAmounts(item.defaultRequest), limits: readAmounts(item.default) },
      min: readAmounts(item.min),
      max: readAmounts(item.max),
    })),
  );
}

function withLimitRange<R extends Resources>(own: R, rules: readonly LimitRule[]): R {
  const defaults = rules.map((rule) => rule.defaults);
  const limits = firstAmounts([own.limits, ...defaults.map((d) => d.limits)]);
  const requests = firstAmounts([own.requests, ...defaults.map((d) => d.requests), limits]);
  return { ...own, limits, requests };
}

function violations(subject: string, { requests, limits }: Resources, rules: readonly LimitRule[]) {
  const say = (resources: string[], what: string) =>
    resources.map((resource) => `${subject} has ${resource} ${what}`);
  return [
    ...say(resourcesAbove(requests, limits), 'requests above its limit'),
    ...rules.flatMap(({ source, min, max }) => [
      ...say(
        resourcesAbove(maxAmounts([requests, limits]), max),
        `above the maximum of LimitRange ${source}`,
      ),
      ...say(resourcesAbove(min, requests), `below the minimum of LimitRange ${source}`),
    ]),
  ];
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
  const requests = totalRequests(filled);
  return {
    requests,
    violations: [
      ...filled.containers.flatMap((c, i) => violations(`containers[${i}]`, c, forContainer)),
      ...filled.initContainers.flatMap((c, i) =>
        violations(`initContainers[${i}]`, c, forContainer),
      ),
      ...(filled.podLevel ? violations('the Pod', filled.podLevel, []) : []),
      ...violations('the Pod', { requests, limits: new Map() }, forPod),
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
      const base = (inputs.get(input) ?? 0n) * (inputs.get(multiplyBy) ?? ONE);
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
