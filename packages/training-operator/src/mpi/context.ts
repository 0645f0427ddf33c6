import type { MPIJobV2 } from '@headway-k8s/api';
import type { JobContext } from '../replicas/context.js';
import type { MpiChildren } from './children.js';
import type { MpiJob } from './framework.js';

/** What is known of any MPIJob, even one whose spec cannot be read. */
export interface MpiContext extends JobContext<MPIJobV2> {
  readonly children: MpiChildren;
}

export interface MpiJobContext extends MpiContext {
  readonly job: MpiJob;
}
