import { Finalizer } from '@headway-k8s/jobs';

/** This finalizer stays for as long as Ray may still be running the job. */
export const JOB_FINALIZER = new Finalizer('ray.io/rayjob-finalizer');
