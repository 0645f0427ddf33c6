import {
  byName,
  firstAmounts,
  maxAmounts,
  readAmounts,
  resourcesAbove,
  totalRequests,
  withDefaultRequests,
  type Amounts,
  type LimitRange,
  type Resources,
} from '@headway-k8s/core';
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

function breaches(subject: string, { requests, limits }: Resources, rules: readonly LimitRule[]) {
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
export function chargeOfPod(
  pod: PodShape,
  rules: readonly LimitRule[],
): { readonly requests: Amounts; readonly breaches: readonly string[] } {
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
    breaches: [
      ...filled.containers.flatMap((c, i) => breaches(`containers[${i}]`, c, forContainer)),
      ...filled.initContainers.flatMap((c, i) => breaches(`initContainers[${i}]`, c, forContainer)),
      ...(filled.podLevel ? breaches('the Pod', filled.podLevel, []) : []),
      ...breaches('the Pod', { requests, limits: new Map() }, forPod),
    ],
  };
}
