import { apiVersionOf, type Kind, type KubeObject, type ObjectName } from '@headway-k8s/core';

export interface Ref {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export function refTo(kind: Kind, { name, namespace }: ObjectName): Ref {
  const where = kind.namespaced ? namespace : undefined;
  return { apiVersion: apiVersionOf(kind), kind: kind.kind, namespace: where, name };
}

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): Ref {
  return { apiVersion, kind, namespace, name };
}

export const titleOf = ({ kind, name }: Ref) => `${kind} ${name}`;

export const timeOf = (stamp: string | undefined) => Date.parse(stamp ?? '') || undefined;

/** In this very version, as the fields of another may differ. */
export const isExactly = (
  { apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>,
  wanted: Kind,
): boolean => kind === wanted.kind && apiVersion === apiVersionOf(wanted);
