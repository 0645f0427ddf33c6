// What the caller lacks to install an operator, or a ServiceAccount to run it.
import {
  ConfigMap,
  CustomResourceDefinition,
  Secret,
  Service,
  ServiceAccount,
} from '@headway-k8s/core';
import type { Kind, ObjectName } from '@headway-k8s/core';
import { builtIn, CONFIGURATIONS, hasCode, messageOf } from '@headway-k8s/core/internal';
import { missingPermissions, permissionsOf } from '@headway-k8s/core/internal';
import type { Instance, Permission } from '@headway-k8s/core/internal';
import type { Finding } from './report.js';
import type { DoctorContext } from './context.js';

const RBAC = 'rbac.authorization.k8s.io';
const Role = builtIn(RBAC, 'Role', 'roles', 'Namespaced');
const RoleBinding = builtIn(RBAC, 'RoleBinding', 'rolebindings', 'Namespaced');
const ClusterRole = builtIn(RBAC, 'ClusterRole', 'clusterroles', 'Cluster');
const ClusterRoleBinding = builtIn(RBAC, 'ClusterRoleBinding', 'clusterrolebindings', 'Cluster');
const Deployment = builtIn('apps', 'Deployment', 'deployments', 'Namespaced');
const Budget = builtIn('policy', 'PodDisruptionBudget', 'poddisruptionbudgets', 'Namespaced');
const POLICIES = [
  ['ValidatingAdmissionPolicy', 'validatingadmissionpolicies'] as const,
  ['ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'] as const,
].map(([kind, plural]) => builtIn('admissionregistration.k8s.io', kind, plural, 'Cluster'));

const making = (kinds: readonly Kind[], namespace?: string): Permission[] =>
  kinds.map((kind) => ({ kind, namespace, verbs: ['create'] }));

/** Helm keeps its record of a release in a Secret. */
function toMakeObjects({ ownNamespace, admission, settings, controllers }: Instance): Permission[] {
  // The chart limits a source's right to create to dry runs, with a policy.
  const hasPolicy = controllers.some(({ sourceRights }) =>
    sourceRights?.some(({ verb }) => verb === 'create'),
  );
  return [
    ...making([ServiceAccount, Deployment, Service, ConfigMap, Secret], ownNamespace),
    ...making([ClusterRole, ClusterRoleBinding]),
    ...(settings.observeOnly
      ? []
      : [...making([Budget], ownNamespace), ...making([CustomResourceDefinition])]),
    ...(admission.length > 0 ? making(CONFIGURATIONS) : []),
    ...(hasPolicy && !settings.observeOnly ? making(POLICIES) : []),
  ];
}

async function missingToInstall({ connection: { client } }: DoctorContext, instance: Instance) {
  const granted = permissionsOf(instance);
  const places = [...new Set(granted.flatMap(({ namespace }) => namespace ?? []))];
  const verbs = ['escalate', 'bind'];
  const [toMake, toGrantAnything] = await Promise.all([
    missingPermissions(client, [
      ...toMakeObjects(instance),
      ...places.flatMap((namespace) => making([Role, RoleBinding], namespace)),
    ]),
    missingPermissions(client, [
      { kind: ClusterRole, verbs },
      ...places.map((namespace) => ({ kind: Role, namespace, verbs })),
    ]),
  ]);
  // Without those two verbs, a person may grant only what they hold.
  const toGrant = toGrantAnything.length > 0 ? await missingPermissions(client, granted) : [];
  return [
    ...toMake.map((what) => `You may not ${what}.`),
    ...toGrant.map((what) => `You may not ${what}, so you cannot grant it.`),
  ];
}

async function missingToRun(
  context: DoctorContext,
  instance: Instance,
  account: Required<ObjectName>,
) {
  const needed = permissionsOf(instance).filter(({ optional }) => !optional);
  const missing = await missingPermissions(context.connection.client, needed, account);
  return missing.map((what) => `${account.namespace}:${account.name} may not ${what}.`);
}

export async function permissionFindings(
  context: DoctorContext,
  instance: Instance,
  account: Required<ObjectName> | undefined,
): Promise<Finding[]> {
  try {
    const missing = await (account
      ? missingToRun(context, instance, account)
      : missingToInstall(context, instance));
    return missing.map((message) => ({ level: 'problem', about: 'permission', message }));
  } catch (error) {
    const why = hasCode(error, 403) ? 'forbidden to create subjectaccessreviews' : messageOf(error);
    context.unseen.add(`permissions: ${why}`);
    return [];
  }
}
