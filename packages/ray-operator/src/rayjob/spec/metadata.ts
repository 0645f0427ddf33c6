import { RayLabel, type RayJob } from '@headway-k8s/api';
import type { Labels } from '@headway-k8s/core';
import { Finalizer } from '@headway-k8s/jobs';

/** On all that a RayJob makes. */
export function originOf({ metadata }: RayJob): Labels {
  return { [RayLabel.originName]: metadata.name, [RayLabel.originKind]: 'RayJob' };
}

/** It stays for as long as Ray may still be running the job. */
export const JOB_FINALIZER = new Finalizer('ray.io/rayjob-finalizer');
