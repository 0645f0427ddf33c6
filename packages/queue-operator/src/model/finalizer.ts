import { patch, type Kind, type KubeObject, type Write } from '@headway-k8s/core';

export const IN_USE = 'kueue.x-k8s.io/resource-in-use';

export function isProtected(object: KubeObject): boolean {
  return object.metadata.finalizers?.includes(IN_USE) ?? false;
}

export function protect(kind: Kind, object: KubeObject): Write[] {
  if (isProtected(object)) return [];
  return [patch(kind, object, ({ metadata }) => (metadata.finalizers ??= []).push(IN_USE))];
}

export function unprotect(kind: Kind, object: KubeObject): Write[] {
  if (!isProtected(object)) return [];
  const others = object.metadata.finalizers?.filter((finalizer) => finalizer !== IN_USE);
  return [patch(kind, object, ({ metadata }) => (metadata.finalizers = others))];
}
