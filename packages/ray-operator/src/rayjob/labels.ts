import { RayLabel, type RayJob } from '@headway-k8s/api';
import type { Labels } from '@headway-k8s/core';

/** On all that a RayJob makes. */
export function originOf({ metadata }: RayJob): Labels {
  return { [RayLabel.originName]: metadata.name, [RayLabel.originKind]: 'RayJob' };
}
