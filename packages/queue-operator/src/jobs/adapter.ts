import type { Draft, Kind, KubeObject, OwnerReference, StatusOf } from '@headway-k8s/core';

export interface PodSetSource {
  readonly name: string;
  /** How many of its Pods run at once. */
  readonly count: number;
  /** Where its Pod template is in the job. */
  readonly path: readonly (string | number)[];
}

export interface Ending {
  readonly succeeded: boolean;
  readonly message: string;
}

/** All that the queue knows of one kind of job. An adapter answers questions and decides nothing. */
export interface JobAdapter<T extends KubeObject = KubeObject & { readonly status?: object }> {
  readonly kind: Kind<T>;
  podSets(job: T): readonly PodSetSource[];
  /** Labels that tie a template to this one job, which its Workload leaves out. */
  readonly identityLabels?: readonly string[];
  managedBy(job: T): string | undefined;
  isSuspended(job: T): boolean;
  setSuspended(job: Draft<T>, suspended: boolean): void;
  /** Whether its controller reports Pods, or has yet to confirm a suspension and so may make more. */
  isActive(job: T): boolean;
  /** The change of status without which the templates of this suspended job cannot be edited. */
  unlockTemplates?(job: T): Partial<StatusOf<T>> | undefined;
  /** Whether the Pods that should exist by now are ready or have succeeded. */
  podsReady(job: T): boolean;
  /** Set if its own operator says why its Pods do not run, which the queue then does not repeat. */
  readonly explainsItsPods?: boolean;
  ending(job: T): Ending | undefined;
}

export function defineAdapter<T extends KubeObject>(adapter: JobAdapter<T>): JobAdapter {
  return adapter;
}

export function adapterFor(
  adapters: readonly JobAdapter[],
  owner: OwnerReference | undefined,
): JobAdapter | undefined {
  return adapters.find(
    ({ kind }) => owner?.kind === kind.kind && owner.apiVersion.startsWith(`${kind.group}/`),
  );
}
