import type { JobSet } from '@headway-k8s/api';
import type { View } from '@headway-k8s/core';
import type { JobSetGates } from '../settings/gates.js';
import type { DefaultedSpec } from '../spec/spec.js';

/** What every step of one decision works from. */
export interface JobSetContext {
  readonly jobSet: JobSet;
  readonly spec: DefaultedSpec;
  readonly gates: JobSetGates;
  readonly view: View;
}
