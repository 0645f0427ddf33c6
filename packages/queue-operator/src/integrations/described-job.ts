import type { KubeObject } from '@headway-k8s/core';
import type { JobKind } from '@headway-k8s/jobs';

/** A job with the description of its kind. */
export interface DescribedJob {
  readonly jobKind: JobKind;
  readonly job: KubeObject;
}
