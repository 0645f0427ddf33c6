import type {
  Draft,
  FieldError,
  Kind,
  KubeObject,
  OwnerReference,
  PodTemplateSpec,
  StatusOf,
} from '@headway-k8s/core';
import { isContainer, setAt, valueAt, type Path } from './paths.js';

export interface PodSetSource {
  readonly name: string;
  /** How many of its Pods run at once. */
  readonly count: number;
  /** Where its Pod template is in the job. */
  readonly path: Path;
  /** The template that its operator uses if there is none at `path`. */
  readonly implied?: PodTemplateSpec;
  /** The template with what its operator adds that takes quota. */
  readonly asRun?: (template: PodTemplateSpec) => PodTemplateSpec;
  /** Where Kueue reckons otherwise. A job that it started runs on under its Workload. */
  readonly byKueue?: Partial<Pick<PodSetSource, 'count' | 'asRun'>>;
  /** How many of `count` will not be needed again, for kinds that can tell. */
  readonly reclaimable?: number;
  /** The fewest Pods that it may be started with, if it may be started with fewer. */
  readonly minCount?: number;
  /** The fields that then take the number granted. */
  readonly countPaths?: readonly Path[];
}

export interface Ending {
  readonly succeeded: boolean;
  readonly message: string;
}

/** All that the queue knows of one kind of job. An adapter answers questions and decides nothing. */
export interface JobAdapter<T extends KubeObject = KubeObject & { readonly status?: object }> {
  readonly kind: Kind<T>;
  readonly suspendPath: Path;
  readonly managedByPath?: Path;
  podSets(job: T): readonly PodSetSource[];
  /** Labels that tie a template to this one job, which its Workload leaves out. */
  readonly identityLabels?: readonly string[];
  /** A PriorityClass that goes before those of its Pods. */
  priorityClass?(job: T): string | undefined;
  /** What this kind allows, but a queued job may not do. */
  errors?(job: T): readonly FieldError[];
  /** The field by which it runs on another's Pods, and so has nothing to be queued for. */
  borrowsPodsBy?(job: T): string | undefined;
  /** Whether it clears up after its owner, whose deletion waits for it. */
  isCleanup?(job: T): boolean;
  /** Whether its controller reports Pods, or has yet to confirm a suspension and so may make more. */
  isActive(job: T): boolean;
  /** The change of status without which the templates of this suspended job cannot be edited. */
  unlockTemplates?(job: T): Partial<StatusOf<T>> | undefined;
  /** Whether the Pods that should exist by now are ready or have succeeded. Undefined asks the Pods. */
  podsReady(job: T): boolean | undefined;
  /** Set if its own operator says why its Pods do not run, which the queue then does not repeat. */
  readonly explainsItsPods?: boolean;
  ending(job: T): Ending | undefined;
  /** The status that makes its controller stop it and fail it. */
  failure?(this: void, job: T, message: string, now: number): Partial<StatusOf<T>>;
  /** Set if an edit can bring one that has failed back to life, which then queues it anew. */
  readonly canBeMended?: boolean;
}

export interface AdaptedJob {
  readonly adapter: JobAdapter;
  readonly job: KubeObject;
}

export function defineAdapter<T extends KubeObject>(adapter: JobAdapter<T>): JobAdapter {
  return adapter;
}

export function isOfKind(
  owner: OwnerReference | undefined,
  { group, kind }: Pick<Kind, 'group' | 'kind'>,
): boolean {
  return owner?.kind === kind && owner.apiVersion.startsWith(`${group}/`);
}

export function adapterFor(
  adapters: readonly JobAdapter[],
  owner: OwnerReference | undefined,
): JobAdapter | undefined {
  return adapters.find(({ kind }) => isOfKind(owner, kind));
}

export function isSuspended({ adapter, job }: AdaptedJob): boolean {
  return valueAt(job, adapter.suspendPath) === true;
}

export function setSuspended(
  adapter: JobAdapter,
  job: Draft<KubeObject>,
  suspended: boolean,
): void {
  setAt(job, adapter.suspendPath, suspended);
}

export const podSetNameOf = ({ name }: PodSetSource) => name.toLowerCase();

export function templateAt(job: object, { path }: PodSetSource): PodTemplateSpec | undefined {
  const found = valueAt(job, path);
  return isContainer(found) ? found : undefined;
}

/** For kinds that end with one of two conditions. */
export function endingIn(
  conditions: readonly { type: string; status: string; message?: string }[] | undefined,
  success: string,
): Ending | undefined {
  const last = [success, 'Failed']
    .map((wanted) => conditions?.find(({ type, status }) => type === wanted && status === 'True'))
    .find(Boolean);
  return last && { succeeded: last.type === success, message: last.message ?? '' };
}
