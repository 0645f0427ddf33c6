// Creating the children of a RayCluster, a RayJob or a RayService, with KubeRay's Events.
import { RayLabel } from '@headway-k8s/api';
import { controllerReference, create } from '@headway-k8s/core';
import type { Kind, KubeObject, Labels, Manifest, Write } from '@headway-k8s/core';

/** The options that give a write the Events `Created<noun>` and `FailedToCreate<noun>`, or the like. */
export function eventOptions(verb: 'Create' | 'Update' | 'Delete', noun: string, message: string) {
  const announce = [{ type: 'Normal', reason: `${verb}d${noun}`, message }] as const;
  return { announce, refusedAs: `FailedTo${verb}${noun}` as const };
}

export function createOwned<T extends KubeObject>(
  owner: KubeObject,
  kind: Kind<T>,
  manifest: Manifest<T>,
  noun = kind.kind,
): Write {
  const metadata = {
    ...manifest.metadata,
    namespace: owner.metadata.namespace,
    ownerReferences: [controllerReference(owner)],
  };
  const message = `Created ${kind.kind} ${metadata.name ?? ''}.`;
  return create(kind, { ...manifest, metadata }, eventOptions('Create', noun, message));
}

/** The labels of every object that a RayJob or a RayService creates. */
export function originOf({ kind, metadata }: KubeObject): Labels {
  return { [RayLabel.originName]: metadata.name, [RayLabel.originKind]: kind };
}

/** An owner's annotations, less those in which kubectl and Headway keep notes about the owner. */
export function inheritedAnnotations({ metadata }: KubeObject): Labels {
  const isNote = (key: string) =>
    /^(kubectl\.kubernetes\.io|(waiting|stall|ray)\.headway\.dev)\//.test(key);
  return Object.fromEntries(
    Object.entries(metadata.annotations ?? {}).filter(([key]) => !isNote(key)),
  );
}
