// Ray's autoscaler runs beside the head, and scales the cluster by patching its spec.
import { RayCluster } from '@headway-k8s/api';
import {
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
  combineSteps,
  restrictedSecurityContext,
  Role,
  RoleBinding,
  roleBindingContent,
  type Step,
} from '@headway-k8s/jobs';
import {
  bash,
  CLUSTER_IDENTITY,
  fieldVariable,
  fixedResources,
} from '../../cluster-spec/container.js';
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

export function autoscalerAccount({ metadata, spec }: CheckedCluster): string {
  return podSpecOf(spec.headGroupSpec).serviceAccountName || shortName(metadata.name);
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
    resources: options.resources ?? fixedResources('500m', '512Mi'),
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
  const name = shortName(cluster.metadata.name);
  const account = autoscalerAccount(cluster);
  const role = createIfMissing(RoleMetadata, name, { rules: RULES });
  // The API server refuses a binding to a Role that it cannot find.
  const binding = role.held
    ? {}
    : createIfMissing(
        RoleBindingMetadata,
        name,
        roleBindingContent(name, { name: account, namespace }),
      );
  return combineSteps([createIfMissing(Account, account), role, binding]);
}
