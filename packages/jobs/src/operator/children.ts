// What operators share in creating a job's children.
import {
  defineKind,
  isMalformed,
  type Kind,
  type ObjectName,
  type Refusal,
  type View,
} from '@headway-k8s/core';

const rbacKind = (kind: string, plural: string) =>
  defineKind({ group: 'rbac.authorization.k8s.io', version: 'v1', kind, plural, namespaced: true });

export const Role = rbacKind('Role', 'roles');
export const RoleBinding = rbacKind('RoleBinding', 'rolebindings');

/** The content of a RoleBinding that gives a Role to a ServiceAccount. */
export function roleBindingContent(role: string, { name, namespace }: ObjectName) {
  return {
    subjects: [{ kind: 'ServiceAccount', name, namespace }],
    roleRef: { apiGroup: Role.group, kind: Role.kind, name: role },
  };
}

/** The API server's refusal of a child, if the child is malformed and so no retry can succeed. */
export function permanentRefusal(view: View, kind: Kind, name: ObjectName): Refusal | undefined {
  const refusal = view.refusal(kind, name);
  return refusal && isMalformed(refusal) ? refusal : undefined;
}
