// Ray's autoscaler runs beside the head, and scales the cluster by patching its spec.
import { RayCluster } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  metadataOf,
  Pod,
  progressing,
  ServiceAccount,
  waiting,
  type Container,
  type Kind,
  type Outcome,
  type Use,
  type View,
  type WaitReason,
} from '@headway-k8s/core';
import {
  autoscalerResources,
  combineSteps,
  restrictedSecurityContext,
  Role,
  RoleBinding,
  roleBindingContent,
  type Step,
} from '@headway-k8s/jobs';
import { childName, distinctName } from '../../cluster-spec/child-name.js';
import { bash, CLUSTER_IDENTITY, fieldVariable } from '../../cluster-spec/container.js';
import { childLabels, shortName } from '../../cluster-spec/names.js';
import { podSpecOf, rayContainerOf, type CheckedCluster } from '../../cluster-spec/spec.js';
import { createOwned } from '../../common/children.js';
import type { ClusterSettings } from '../../settings/cluster.js';

export const AUTOSCALER_COMMAND_VARIABLE = 'KUBERAY_GEN_AUTOSCALER_START_CMD';
export const AUTOSCALER_V2_VARIABLE = 'RAY_enable_autoscaler_v2';

const RoleMetadata = metadataOf(Role);
const RoleBindingMetadata = metadataOf(RoleBinding);
const Account = metadataOf(ServiceAccount);

/**
 * ServiceAccounts, Roles and RoleBindings are all watched, as a user may supply one without our
 * labels.
 */
export function autoscalerUses({ autoscaler }: ClusterSettings): Use[] {
  if (!autoscaler) return [{ kind: Account, watch: true }];
  return [
    ...[Account, RoleMetadata, RoleBindingMetadata].map((kind): Use => ({
      kind,
      watch: true,
      verbs: ['create'],
    })),
    { kind: Pod, verbs: ['patch'], grants: [{ subresource: 'resize', verbs: ['patch'] }] },
  ];
}

const RULES = [
  { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list', 'watch', 'patch'] },
  { apiGroups: [''], resources: ['pods/resize'], verbs: ['patch'] },
  { apiGroups: [RayCluster.group], resources: [RayCluster.plural], verbs: ['get', 'patch'] },
];

export function autoscalerAccount({ metadata, spec, childNames }: CheckedCluster): string {
  const named = podSpecOf(spec.headGroupSpec).serviceAccountName;
  return named || (childNames?.account ?? shortName(metadata.name));
}

/** The name of the ServiceAccount that the operator makes for a cluster. */
export function ownAccountName(view: View, cluster: CheckedCluster): string | undefined {
  if (!cluster.spec.enableInTreeAutoscaling) return undefined;
  return childName(view, Account, cluster, shortName(cluster.metadata.name));
}

/** An earlier cluster's ServiceAccount is deleted with it, which would void a new head's token. */
function earlierAccountWait(
  view: View,
  cluster: CheckedCluster,
  name: string,
): Outcome | undefined {
  const account = view.get(Account, { name, namespace: cluster.metadata.namespace });
  const owner = account && controllerOf(account);
  if (!account || owner?.kind !== cluster.kind || owner.uid === cluster.metadata.uid)
    return undefined;
  const message = `ServiceAccount ${name} belongs to another RayCluster, ${owner.name}.`;
  return waiting('NameTaken', message, { blockers: [blocker(account)] });
}

export function autoscalerContainer(
  { spec }: CheckedCluster,
  settings: ClusterSettings,
): Container {
  const options = spec.autoscalerOptions ?? {};
  const start =
    'ray kuberay-autoscaler --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)';
  return {
    name: 'autoscaler',
    image: options.image ?? rayContainerOf(spec.headGroupSpec).image,
    imagePullPolicy: options.imagePullPolicy ?? 'IfNotPresent',
    command: options.command?.length ? options.command : bash(settings),
    args: options.args?.length ? options.args : [start],
    resources: autoscalerResources(spec),
    securityContext:
      options.securityContext ?? restrictedSecurityContext(rayContainerOf(spec.headGroupSpec)),
    envFrom: options.envFrom,
    volumeMounts: options.volumeMounts,
    env: [
      ...CLUSTER_IDENTITY,
      fieldVariable('RAY_HEAD_POD_NAME', 'metadata.name'),
      { name: 'KUBERAY_CRD_VER', value: 'v1' },
      { name: AUTOSCALER_COMMAND_VARIABLE, value: start },
      ...(options.env ?? []),
    ],
  };
}

/** A warning if workers may restart under autoscaler v1, which never reclaims one that has. */
export function restartPolicyWarning({ spec }: CheckedCluster): string | undefined {
  if (!spec.enableInTreeAutoscaling || spec.autoscalerOptions?.version !== 'v1') return undefined;
  const group = spec.workerGroupSpecs?.find((one) => podSpecOf(one).restartPolicy !== 'Never');
  return (
    group &&
    `Set the restartPolicy of group ${group.groupName} to Never, as autoscaler v1 never reclaims a worker that has restarted.`
  );
}

/** The wait for a ServiceAccount that a template names, if it does not exist. */
export function missingAccount(
  view: View,
  { metadata: { namespace } }: CheckedCluster,
  name: string | undefined,
  reason: WaitReason = 'ServiceAccountNotFound',
): Outcome | undefined {
  if (!name || view.get(Account, { name, namespace })) return undefined;
  return waiting(reason, `ServiceAccount ${name}, which a Pod template names, does not exist.`, {
    blockers: [{ kind: Account.kind, name, namespace }],
  });
}

export function reconcileAutoscalerRbac(view: View, cluster: CheckedCluster): Step {
  if (!cluster.spec.enableInTreeAutoscaling) return {};
  const named = podSpecOf(cluster.spec.headGroupSpec).serviceAccountName;
  const missing = missingAccount(view, cluster, named, 'AutoscalerServiceAccountNotFound');
  if (missing) return { held: missing };

  const { namespace } = cluster.metadata;
  const createIfMissing = (kind: Kind, name: string, content = {}): Step => {
    if (view.get(kind, { name, namespace })) return {};
    const manifest = { metadata: { name, labels: childLabels(cluster) }, ...content };
    return { writes: [createOwned(cluster, kind, manifest)], held: progressing };
  };
  const usual = shortName(cluster.metadata.name);
  const account = autoscalerAccount(cluster);
  const taken = named ? undefined : earlierAccountWait(view, cluster, account);
  if (taken) return { held: taken };
  const role = childName(view, RoleMetadata, cluster, usual);
  const parties = combineSteps([
    createIfMissing(Account, account),
    createIfMissing(RoleMetadata, role, { rules: RULES }),
  ]);
  // The binding comes last, as another cluster may yet take either name.
  if (parties.held) return parties;
  // A binding is never updated, so one of the usual name may be for another account or Role.
  const distinct = distinctName(cluster, usual);
  const binding = [account, role].includes(distinct)
    ? distinct
    : childName(view, RoleBindingMetadata, cluster, usual);
  return createIfMissing(
    RoleBindingMetadata,
    binding,
    roleBindingContent(role, { name: account, namespace }),
  );
}
