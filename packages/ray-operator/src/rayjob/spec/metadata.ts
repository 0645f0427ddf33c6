import { RayLabel, type RayJob } from '@headway-k8s/api';
import type { Labels } from '@headway-k8s/core';
import { Finalizer } from '@headway-k8s/jobs';

/** The labels of every object that a RayJob creates. */
export function originOf({ metadata }: RayJob): Labels {
  return { [RayLabel.originName]: metadata.name, [RayLabel.originKind]: 'RayJob' };
}

/** This finalizer stays for as long as Ray may still be running the job. */
export const JOB_FINALIZER = new Finalizer('ray.io/rayjob-finalizer');
