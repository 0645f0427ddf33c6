import type { JobSet } from '@headway-k8s/api';
import type { View } from '@headway-k8s/core';
import type { Gates } from '../settings.js';
import type { Spec } from '../spec/spec.js';

/** What every step of one decision works from. */
export interface Pass {
  readonly jobSet: JobSet;
  readonly spec: Spec;
  readonly gates: Gates;
  readonly view: View;
}
