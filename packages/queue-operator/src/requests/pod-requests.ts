import { byName, type LimitRange } from '@headway-k8s/core';
import { above, firstOf, largest, only, readAmounts, sum, type Amounts } from '../quota/amounts.js';
import type { PodShape, Resources } from './pod-shape.js';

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

/** The API server copies a container's own limit to its request before it looks at a LimitRange. */
function withDefaults<R extends Resources>(own: R, rules: readonly LimitRule[]): R {
  const defaults = rules.map((rule) => rule.defaults);
  const limits = firstOf([own.limits, ...defaults.map((d) => d.limits)]);
  const requests = firstOf([own.requests, own.limits, ...defaults.map((d) => d.requests), limits]);
  return { ...own, limits, requests };
}

/** A Pod-level limit stands in for its request, unless a container asks for that CPU or memory. */
function podLevelOf({ podLevel, containers, initContainers }: PodShape): Resources | undefined {
  if (!podLevel) return undefined;
  const asked = firstOf([...containers, ...initContainers].flatMap((c) => [c.requests, c.limits]));
  const standIns = only(
    podLevel.limits,
    (name) => name.startsWith('hugepages-') || !asked.has(name),
  );
  return { ...podLevel, requests: firstOf([podLevel.requests, standIns]) };
}

const canBeSetForPod = (resource: string) => /^(cpu$|memory$|hugepages-)/.test(resource);

function peakOf({ containers, initContainers, podLevel, overhead }: PodShape): Amounts {
  let sidecars: Amounts = new Map();
  const initSteps: Amounts[] = [];
  for (const { sidecar, requests } of initContainers) {
    if (sidecar) sidecars = sum([sidecars, requests]);
    else initSteps.push(sum([requests, sidecars]));
  }
  const running = sum([...containers.map((container) => container.requests), sidecars]);
  const peak = largest([running, ...initSteps]);
  const whole = podLevel ? firstOf([only(podLevel.requests, canBeSetForPod), peak]) : peak;
  return sum([whole, overhead]);
}

function breaches(subject: string, { requests, limits }: Resources, rules: readonly LimitRule[]) {
  const say = (resources: string[], what: string) =>
    resources.map((resource) => `${subject} has ${resource} ${what}`);
  return [
    ...say(above(requests, limits), 'requests above its limit'),
    ...rules.flatMap(({ source, min, max }) => [
      ...say(above(largest([requests, limits]), max), `above the maximum of LimitRange ${source}`),
      ...say(above(min, requests), `below the minimum of LimitRange ${source}`),
    ]),
  ];
}

/** What one Pod is charged, and why the API server would refuse to create it, if it would. */
export function podRequests(
  pod: PodShape,
  rules: readonly LimitRule[],
): { readonly requests: Amounts; readonly breaches: readonly string[] } {
  const forContainer = rules.filter(({ type }) => type === 'Container');
  const forPod = rules.filter(({ type }) => type === 'Pod');
  const filled: PodShape = {
    ...pod,
    containers: pod.containers.map((container) => withDefaults(container, forContainer)),
    initContainers: pod.initContainers.map((container) => withDefaults(container, forContainer)),
    podLevel: podLevelOf(pod),
  };
  const requests = peakOf(filled);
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
