import { apiVersionOf, defineKind, Pod, type Kind } from '@headway-k8s/core';
import { frameworkName, JOB_KINDS, type JobKind } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { parentKinds, type Scope } from '../jobs/role.js';
import { configuredKind } from './configured.js';

const kindOf = (group: string, version: string, kind: string) =>
  defineKind({ group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced: true });

/** Kueue queues these, so people will put a queue's label on them. */
export const UNSUPPORTED_KINDS: readonly Kind[] = [
  Pod,
  kindOf('apps', 'v1', 'Deployment'),
  kindOf('apps', 'v1', 'StatefulSet'),
  kindOf('ray.io', 'v1', 'RayService'),
  kindOf('kubeflow.org', 'v2beta1', 'MPIJob'),
  kindOf('trainer.kubeflow.org', 'v1alpha1', 'TrainJob'),
  kindOf('leaderworkerset.x-k8s.io', 'v1', 'LeaderWorkerSet'),
  kindOf('workload.codeflare.dev', 'v1beta2', 'AppWrapper'),
  kindOf('sparkoperator.k8s.io', 'v1beta2', 'SparkApplication'),
];

export function jobKindsFor({ frameworks, jobKinds }: QueueSettings): JobKind[] {
  const configured = jobKinds.map(configuredKind);
  const enabled = JOB_KINDS.filter(({ kind }) => frameworks?.includes(frameworkName(kind)) ?? true);
  return [...enabled, ...configured];
}

/** The kinds on which a queue's label would do nothing, with words for that. */
export function kindsNotQueued(scope: Scope): { kind: Kind; why: string }[] {
  const { jobKinds, settings } = scope;
  const queued = parentKinds(scope).map(frameworkName);
  const external = settings.externalFrameworks.map(frameworkName);
  const turnedOff = JOB_KINDS.filter(({ kind }) => !queued.includes(frameworkName(kind)));
  const unsupported = UNSUPPORTED_KINDS.filter(
    (kind) =>
      !external.includes(frameworkName(kind)) &&
      !jobKinds.some(
        (it) => it.kind.kind === kind.kind && apiVersionOf(it.kind) === apiVersionOf(kind),
      ),
  );
  return [
    ...turnedOff.map(({ kind }) => ({
      kind,
      why: `a ${kind.kind} is not queued, as integrations.frameworks does not list ${frameworkName(kind)}`,
    })),
    ...unsupported.map((kind) => ({
      kind,
      why: `queueing a ${kind.kind} of ${apiVersionOf(kind)} is not supported`,
    })),
  ];
}
