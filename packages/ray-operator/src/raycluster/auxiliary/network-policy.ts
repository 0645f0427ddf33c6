// One NetworkPolicy for the head and one for each group, which let the cluster's own Pods through.
import { RayLabel, type RayClusterSpec } from '@headway-k8s/api';
import {
  controllerOf,
  defineKind,
  errorIf,
  hasLabel,
  isControlledBy,
  isDnsLabel,
  patch,
  progressing,
  remove,
} from '@headway-k8s/core';
import type { FieldError, KubeObject, Labels, Use, View } from '@headway-k8s/core';
import { combineSteps, rayClusterSelector, shapeErrors, type Step } from '@headway-k8s/jobs';
import Type, { type TProperties } from 'typebox';
import { childLabels, HEAD_GROUP } from '../../cluster-spec/names.js';
import { portParam, PORTS } from '../../cluster-spec/ports.js';
import type { CheckedCluster } from '../../cluster-spec/spec.js';
import { createOwned, eventOptions } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';

type NetworkPolicyOptions = NonNullable<RayClusterSpec['networkPolicy']>;
type NetworkPolicyRules = NonNullable<NetworkPolicyOptions['head']>;

const NetworkPolicy = defineKind<KubeObject & { readonly spec?: object }>({
  group: 'networking.k8s.io',
  version: 'v1',
  kind: 'NetworkPolicy',
  plural: 'networkpolicies',
  namespaced: true,
});

export function policyUses({ gates }: ClusterSettings): Use[] {
  const use: Use = {
    kind: NetworkPolicy,
    watch: hasLabel(RayLabel.cluster),
    verbs: ['create', 'patch', 'delete'],
  };
  return gates.RayClusterNetworkPolicy ? [use] : [];
}

// The API server drops a misspelt field, and a rule without it allows more than was meant.
const only = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties), { additionalProperties: false });
const any = Type.Unknown();
const selector = only({ matchLabels: any, matchExpressions: any });
const peers = Type.Array(
  only({
    podSelector: selector,
    namespaceSelector: selector,
    ipBlock: only({ cidr: any, except: any }),
  }),
);
const ports = Type.Array(only({ protocol: any, port: any, endPort: any }));
const rulesShape = Type.Partial(
  Type.Object({
    ingressRules: Type.Array(only({ from: peers, ports })),
    egressRules: Type.Array(only({ to: peers, ports })),
  }),
);

export function policyErrors(
  { networkPolicy: options, workerGroupSpecs = [] }: RayClusterSpec,
  path: string,
  { gates }: ClusterSettings,
): FieldError[] {
  if (!options) return [];
  const { mode, head = {}, worker = {}, workerGroups = [] } = options;
  const at = `${path}.networkPolicy`;
  const rulesErrors = (rules: NetworkPolicyRules, of: string) => [
    ...shapeErrors(rulesShape, rules, of),
    ...errorIf(
      mode === 'DenyAllEgress' && rules.ingressRules?.length,
      `${of}.ingressRules`,
      'cannot go with the mode DenyAllEgress',
    ),
    ...errorIf(
      mode === 'DenyAllIngress' && rules.egressRules?.length,
      `${of}.egressRules`,
      'cannot go with the mode DenyAllIngress',
    ),
  ];
  return [
    ...errorIf(
      !gates.RayClusterNetworkPolicy,
      at,
      'needs the feature gate RayClusterNetworkPolicy',
    ),
    ...rulesErrors(head, `${at}.head`),
    ...rulesErrors(worker, `${at}.worker`),
    ...workerGroups.flatMap((rules, index) => [
      ...rulesErrors(rules, `${at}.workerGroups[${index}]`),
      ...errorIf(
        !workerGroupSpecs.some(({ groupName }) => groupName === rules.groupName),
        `${at}.workerGroups[${index}].groupName`,
        'is not a group of this cluster',
      ),
    ]),
    ...workerGroupSpecs.flatMap(({ groupName }, index) =>
      errorIf(
        !isDnsLabel(groupName),
        `${path}.workerGroupSpecs[${index}].groupName`,
        'must be a DNS label, to name a NetworkPolicy',
      ),
    ),
  ];
}

/** A policy's spec as the API server stores it, so that an unchanged one needs no patch. */
function asStored(spec: object): object {
  return JSON.parse(JSON.stringify(spec), (key, value: unknown) => {
    const mayBeEmpty = Array.isArray(value) || key === 'matchLabels';
    if (mayBeEmpty && Object.keys(value ?? {}).length === 0) return undefined;
    return key === 'ports' && Array.isArray(value)
      ? value.map((port: object) => ({ protocol: 'TCP', ...port }))
      : value;
  }) as object;
}

function submitterRules(cluster: CheckedCluster): object[] {
  const owner = controllerOf(cluster);
  if (
    owner?.kind !== 'RayJob' ||
    cluster.metadata.labels?.[RayLabel.submissionMode] !== 'K8sJobMode'
  )
    return [];
  const matchLabels = { [RayLabel.originName]: owner.name, [RayLabel.originKind]: owner.kind };
  const port = portParam(
    cluster.spec.headGroupSpec.rayStartParams ?? {},
    'dashboard-port',
    PORTS.dashboard,
  );
  return [{ from: [{ podSelector: { matchLabels } }], ports: [{ port }] }];
}

function policiesOf(
  cluster: CheckedCluster,
  { mode, head = {}, worker = {}, workerGroups }: NetworkPolicyOptions,
) {
  const mine = rayClusterSelector(cluster.metadata.name);
  const clusterPeers = [{ podSelector: { matchLabels: mine } }];
  const deniesIn = mode !== 'DenyAllEgress';
  const deniesOut = mode !== 'DenyAllIngress';
  const policy = (
    suffix: string,
    group: string,
    selected: Labels,
    { ingressRules = [], egressRules = [] }: NetworkPolicyRules,
  ) => ({
    metadata: {
      name: `${cluster.metadata.name}-${suffix}`,
      labels: { ...childLabels(cluster), [RayLabel.group]: group },
    },
    spec: asStored({
      podSelector: { matchLabels: { ...mine, ...selected } },
      policyTypes: [...(deniesIn ? ['Ingress'] : []), ...(deniesOut ? ['Egress'] : [])],
      ingress: deniesIn ? [{ from: clusterPeers }, ...ingressRules] : [],
      egress: deniesOut ? [{ to: clusterPeers }, ...egressRules] : [],
    }),
  });
  const ingressRules = [...submitterRules(cluster), ...(head.ingressRules ?? [])];
  return [
    policy('head', HEAD_GROUP, { [RayLabel.nodeType]: 'head' }, { ...head, ingressRules }),
    ...(cluster.spec.workerGroupSpecs ?? []).map(({ groupName }) => {
      const rules = workerGroups?.find((one) => one.groupName === groupName) ?? worker;
      return policy(
        `workers-${groupName}`,
        groupName,
        { [RayLabel.nodeType]: 'worker', [RayLabel.group]: groupName },
        rules,
      );
    }),
  ];
}

/** Reconciles the NetworkPolicies. No Pod is created before its policy. */
export function reconcileNetworkPolicies(
  view: View,
  cluster: CheckedCluster,
  { gates }: ClusterSettings,
): Step {
  if (!gates.RayClusterNetworkPolicy) return {};
  const { networkPolicy: options } = cluster.spec;
  const wanted = options ? policiesOf(cluster, options) : [];
  const owned = view
    .list(NetworkPolicy, {
      namespace: cluster.metadata.namespace,
      labels: { [RayLabel.cluster]: cluster.metadata.name },
    })
    .filter((policy) => isControlledBy(policy, cluster));
  const eventsFor = (verb: 'Update' | 'Delete', { metadata }: KubeObject) =>
    eventOptions(verb, NetworkPolicy.kind, `${verb}d NetworkPolicy ${metadata.name}.`);
  const stale = owned.filter(
    ({ metadata }) => !wanted.some((one) => one.metadata.name === metadata.name),
  );
  return combineSteps([
    { writes: stale.map((policy) => remove(NetworkPolicy, policy, eventsFor('Delete', policy))) },
    ...wanted.map((manifest): Step => {
      const policy = owned.find(({ metadata }) => metadata.name === manifest.metadata.name);
      if (!policy)
        return { writes: [createOwned(cluster, NetworkPolicy, manifest)], held: progressing };
      return {
        writes: [
          patch(
            NetworkPolicy,
            policy,
            (draft) => (draft.spec = manifest.spec),
            eventsFor('Update', policy),
          ),
        ],
      };
    }),
  ]);
}
