// The finalizer stands for a job that Ray may still be running.
import { RayJob } from '@headway-k8s/api';
import { patch, type Write } from '@headway-k8s/core';

const FINALIZER = 'ray.io/rayjob-finalizer';

export const isHeld = ({ metadata }: RayJob) => metadata.finalizers?.includes(FINALIZER) ?? false;

export function hold(job: RayJob): Write[] {
  if (isHeld(job)) return [];
  return [patch(RayJob, job, ({ metadata }) => (metadata.finalizers ??= []).push(FINALIZER))];
}

export function letGo(job: RayJob): Write[] {
  const others = job.metadata.finalizers?.filter((name) => name !== FINALIZER);
  return [patch(RayJob, job, ({ metadata }) => (metadata.finalizers = others))];
}
