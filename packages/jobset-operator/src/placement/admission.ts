import { JobSetLabel } from '@headway-k8s/api';
import {
  controllerOf,
  defineMutation,
  defineValidation,
  hasLabel,
  Node,
  Pod,
  type AdmissionRule,
  type AdmissionView,
  type Draft,
  type Use,
} from '@headway-k8s/core';
import {
  EXCLUSIVE_TOPOLOGY,
  NODE_SELECTOR_STRATEGY,
  topologyKeyOf,
} from '../spec/exclusive-placement.js';
import { COMPLETION_INDEX, isLeader, leadersDomain } from './leader.js';
import { labelPriority, PRIORITY } from './priority.js';

const objectSelector = hasLabel(JobSetLabel.name);
const uses: Use[] = [
  { kind: Pod, watch: objectSelector },
  // Only a Node's labels are read, and every projection keeps those.
  { kind: Node, watch: true, project: [] },
];

const annotated = (key: string) =>
  `(has(object.metadata.annotations) && '${key}' in object.metadata.annotations)`;
const notPinned = { name: 'not-pinned', expression: `!${annotated(NODE_SELECTOR_STRATEGY)}` };
const exclusive = { name: 'exclusive', expression: annotated(EXCLUSIVE_TOPOLOGY) };
const notExclusive = { name: 'not-exclusive', expression: `!${exclusive.expression}` };
const follower = {
  name: 'follower',
  expression: `!${annotated(COMPLETION_INDEX)} || object.metadata.annotations['${COMPLETION_INDEX}'] != '0'`,
};

/**
 * Gives a leader affinity to its own Job's Pods, and anti-affinity to other Jobs of its priority.
 */
function claimDomain({ metadata: { labels = {} }, spec }: Draft<Pod>, topologyKey: string): void {
  const key = JobSetLabel.jobKey;
  const values = [labels[key] ?? ''];
  const terms = {
    podAffinity: [{ key, operator: 'In', values }],
    podAntiAffinity: [
      { key, operator: 'Exists' },
      { key, operator: 'NotIn', values },
      { key: PRIORITY, operator: 'In', values: [labels[PRIORITY] ?? ''] },
    ],
  };
  spec.affinity ??= {};
  for (const kind of ['podAffinity', 'podAntiAffinity'] as const) {
    const affinity = (spec.affinity[kind] ??= {});
    const term = { labelSelector: { matchExpressions: terms[kind] }, namespaceSelector: {} };
    (affinity.requiredDuringSchedulingIgnoredDuringExecution ??= []).push({ ...term, topologyKey });
  }
}

function domainToFollow(view: AdmissionView, pod: Pod, topologyKey: string) {
  const { namespace, labels } = pod.metadata;
  const job = controllerOf(pod)?.uid;
  const key = { [JobSetLabel.jobKey]: labels?.[JobSetLabel.jobKey] ?? '' };
  const siblings = view
    .list(Pod, { namespace, labels: key })
    .filter((sibling) => job !== undefined && controllerOf(sibling)?.uid === job);
  return leadersDomain(view, siblings, topologyKey);
}

/**
 * Selects the leader's domain for a follower. If there is none yet, the validating webhook refuses
 * the Pod.
 */
function follow(view: AdmissionView, pod: Draft<Pod>, key: string): void {
  const { value } = domainToFollow(view, pod, key);
  if (value !== undefined) pod.spec.nodeSelector = { ...pod.spec.nodeSelector, [key]: value };
}

export const podAdmission: readonly AdmissionRule[] = [
  defineMutation({
    name: 'mpod.kb.io',
    kind: Pod,
    operations: ['CREATE'],
    uses,
    objectSelector,
    matchConditions: [notPinned, exclusive],
    mutate(pod, { view }) {
      labelPriority(pod);
      const key = topologyKeyOf(pod.metadata);
      if (key === undefined) return;
      if (isLeader(pod)) claimDomain(pod, key);
      else follow(view, pod, key);
    },
  }),
  // This webhook may fail, so that Pods without exclusive placement do not depend on the operator.
  defineMutation({
    name: 'mpodpriority.jobset.headway.dev',
    kind: Pod,
    operations: ['CREATE'],
    failurePolicy: 'Ignore',
    objectSelector,
    matchConditions: [notPinned, notExclusive],
    mutate: labelPriority,
  }),
  defineValidation({
    name: 'vpod.kb.io',
    kind: Pod,
    operations: ['CREATE'],
    refusesAs: 'Forbidden',
    uses,
    objectSelector,
    matchConditions: [notPinned, exclusive, follower],
    validate(pod, { view }) {
      const key = topologyKeyOf(pod.metadata);
      if (key === undefined || isLeader(pod)) return [];
      const { value, problem = 'its leader has only just been placed' } = domainToFollow(
        view,
        pod,
        key,
      );
      if (value !== undefined && pod.spec.nodeSelector?.[key] === value) return [];
      const message = `a follower under exclusive placement cannot be created while ${problem}`;
      return [{ field: 'spec.nodeSelector', message }];
    },
  }),
];
