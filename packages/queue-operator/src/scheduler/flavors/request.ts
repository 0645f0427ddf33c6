import {
  describeAmounts,
  LimitRange,
  matchesSelector,
  metadataOf,
  Namespace,
  ONE,
  filterAmounts,
  readAmounts,
  roundUp,
  RuntimeClass,
  sumAmounts,
  type Amounts,
  type Use,
  type View,
  type Wait,
} from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { isObstacle } from '../../model/queues/active-queue.js';
import type { Flavor, Offer } from '../../model/queues/spec.js';
import { chargeOfPod, limitRules, type LimitRule } from '../../model/requests/pod-requests.js';
import type { PodSetShape, Shape } from '../../model/requests/shape.js';
import { transform } from '../../model/requests/transformations.js';
import { whyIneligible } from './eligibility.js';

/** What a pod set takes from one resource group, and the flavors whose Nodes would have it. */
export interface Need {
  readonly perPod: Amounts;
  readonly flavors: readonly Flavor[];
}

export interface PodSetClaim {
  readonly name: string;
  readonly count: number;
  /** Equal to `count` unless it can start with fewer Pods. */
  readonly minCount: number;
  readonly needs: readonly Need[];
}

/** What a shape asks of one ClusterQueue. It does not depend on usage. */
export type Claim = readonly PodSetClaim[];

function times(amounts: Amounts, count: number): Amounts {
  return new Map([...amounts].map(([resource, each]) => [resource, each * BigInt(count)]));
}

export const amountsOf = ({ perPod }: Need, { count }: PodSetClaim) => times(perPod, count);

export function totalOf(podSet: PodSetClaim): Amounts {
  return sumAmounts(podSet.needs.map((need) => amountsOf(need, podSet)));
}

const NamespaceLabels = metadataOf(Namespace);

export const CLAIM_USES: readonly Use[] = [
  { kind: NamespaceLabels, watch: true },
  { kind: LimitRange, watch: true },
  { kind: RuntimeClass, watch: true },
];

function whyNotSelected({ name, spec }: Offer, namespace: string, view: View): Wait | undefined {
  const refuse = (message: string): Wait => ({
    reason: 'NamespaceNotSelected',
    message,
    blockers: [{ kind: 'ClusterQueue', name }],
  });
  const selector = spec.namespaceSelector;
  if (!selector) {
    return refuse(
      `ClusterQueue ${name} has no namespaceSelector, so it admits nothing; {} selects every namespace.`,
    );
  }
  if (Object.keys(selector).length === 0) return undefined;
  const found = view.get(NamespaceLabels, { name: namespace });
  return found && matchesSelector(selector, found.metadata.labels)
    ? undefined
    : refuse(`The namespaceSelector of ClusterQueue ${name} does not select ${namespace}.`);
}

function requestsOf(
  { name, pod }: PodSetShape,
  rules: readonly LimitRule[],
  view: View,
): Amounts | Wait {
  let { overhead } = pod;
  if (pod.runtimeClassName && overhead.size === 0) {
    const runtime = view.get(RuntimeClass, { name: pod.runtimeClassName });
    if (!runtime) {
      return {
        reason: 'RuntimeClassNotFound',
        message: `Pod set ${name} names RuntimeClass ${pod.runtimeClassName}, which does not exist.`,
        blockers: [{ kind: 'RuntimeClass', name: pod.runtimeClassName }],
      };
    }
    overhead = readAmounts(runtime.overhead?.podFixed);
  }
  const { requests, breaches } = chargeOfPod({ ...pod, overhead }, rules);
  if (breaches.length > 0) {
    return { reason: 'InvalidRequests', message: `In pod set ${name}, ${breaches.join('; ')}.` };
  }
  return requests;
}

function needsOf(
  podSet: PodSetShape,
  requests: Amounts,
  offer: Offer,
  { resources }: QueueSettings,
): Need[] | Wait {
  const counted = [...transform(requests, resources)];
  const charged = new Map(counted.map(([key, each]) => [key, roundUp(key, each)])).set('pods', ONE);
  const totals = times(charged, podSet.count);
  const blockers = [{ kind: 'ClusterQueue', name: offer.name }];
  const isCovered = (resource: string) => offer.groups.some((g) => g.resources.has(resource));
  const uncovered = filterAmounts(
    totals,
    (r) => r !== 'pods' && totals.get(r) !== 0n && !isCovered(r),
  );
  if (uncovered.size > 0 && resources.quotaCheckStrategy !== 'IgnoreUndeclared') {
    const message = `Pod set ${podSet.name} needs ${describeAmounts(uncovered)}, which ClusterQueue ${offer.name} does not cover.`;
    return { reason: 'ResourceNotCovered', message, blockers };
  }

  const needs: Need[] = [];
  for (const group of offer.groups) {
    const perPod = filterAmounts(charged, (resource) => group.resources.has(resource));
    if (perPod.size === 0) continue;
    const faults = group.flavors.map((flavor) => whyIneligible(podSet.pod, flavor.nodes));
    const flavors = group.flavors.filter((_, index) => faults[index] === undefined);
    if (flavors.length === 0) {
      const why = group.flavors.map(({ name }, index) => `${name} ${faults[index] ?? ''}`);
      const message = `No flavor of ClusterQueue ${offer.name} suits pod set ${podSet.name}: ${why.join('; ')}.`;
      return { reason: 'NoMatchingFlavor', message, blockers };
    }
    needs.push({ perPod, flavors });
  }
  return needs;
}

/** Turns the shapes of one namespace into claims, or into why they can make none. */
export function claimsIn(
  namespace: string,
  offer: Offer,
  view: View,
  settings: QueueSettings,
): (shape: Shape) => Claim | Wait {
  const notSelected = whyNotSelected(offer, namespace, view);
  if (notSelected) return () => notSelected;
  const rules = limitRules(view.list(LimitRange, { namespace }));

  return (shape) => {
    const claim: PodSetClaim[] = [];
    for (const podSet of shape) {
      const requests = requestsOf(podSet, rules, view);
      if (isObstacle(requests)) return requests;
      const needs = needsOf(podSet, requests, offer, settings);
      if (isObstacle(needs)) return needs;
      const { name, count, minCount = count } = podSet;
      claim.push({ name, count, minCount: Math.min(minCount, count), needs });
    }
    return claim;
  };
}
