import {
  patch,
  type Kind,
  type KubeObject,
  type Write,
  type WriteOptions,
} from '@headway-k8s/core';

/** One finalizer. Its writes leave the others as they are, and there is none if nothing would change. */
export class Finalizer {
  constructor(readonly name: string) {}

  isOn({ metadata }: KubeObject): boolean {
    return metadata.finalizers?.includes(this.name) ?? false;
  }

  add(kind: Kind, object: KubeObject): Write[] {
    if (this.isOn(object)) return [];
    return [patch(kind, object, ({ metadata }) => (metadata.finalizers ??= []).push(this.name))];
  }

  remove(kind: Kind, object: KubeObject, options?: WriteOptions): Write[] {
    if (!this.isOn(object)) return [];
    const others = object.metadata.finalizers?.filter((name) => name !== this.name);
    return [patch(kind, object, ({ metadata }) => (metadata.finalizers = others), options)];
  }
}
