import { defineKind, Pod, type Kind } from '@headway-k8s/core';
import type { JobAdapter } from '../jobs/adapter.js';
import { jobAdapter } from './job.js';
import { jobSetAdapter } from './jobset.js';

export const ADAPTERS: readonly JobAdapter[] = [jobAdapter, jobSetAdapter];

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
