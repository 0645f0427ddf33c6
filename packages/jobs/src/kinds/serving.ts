// The kinds that have no suspend field, and are queued by a scheduling gate on each of their Pods.
import {
  defineKind,
  Pod,
  type Kind,
  type KubeObject,
  type PodTemplateSpec,
} from '@headway-k8s/core';

interface Replicated<Spec> extends KubeObject {
  readonly spec: Spec & { readonly replicas?: number };
  readonly status?: { readonly readyReplicas?: number };
}

const servingKind = <T extends KubeObject>(group: string, kind: string) =>
  defineKind<T>({ group, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced: true });

export type Deployment = Replicated<{ readonly template: PodTemplateSpec }>;
export const Deployment = servingKind<Deployment>('apps', 'Deployment');

export type StatefulSet = Replicated<{ readonly template: PodTemplateSpec }>;
export const StatefulSet = servingKind<StatefulSet>('apps', 'StatefulSet');

export type LeaderWorkerSet = Replicated<{
  readonly leaderWorkerTemplate: {
    readonly size?: number;
    readonly leaderTemplate?: PodTemplateSpec;
    readonly workerTemplate: PodTemplateSpec;
  };
}>;
export const LeaderWorkerSet = servingKind<LeaderWorkerSet>(
  'leaderworkerset.x-k8s.io',
  'LeaderWorkerSet',
);

export const LeaderWorkerSetLabel = {
  name: 'leaderworkerset.sigs.k8s.io/name',
  groupIndex: 'leaderworkerset.sigs.k8s.io/group-index',
  workerIndex: 'leaderworkerset.sigs.k8s.io/worker-index',
} as const;

export const GATED_KINDS: readonly Kind[] = [Pod, Deployment, StatefulSet, LeaderWorkerSet];
