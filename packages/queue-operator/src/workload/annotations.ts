/** What a job asks of its queue, beyond its labels. */
export const QueueAnnotation = {
  /** Names that must all be removed before it is queued. Its Workload has a copy. */
  gatedBy: 'kueue.x-k8s.io/admission-gated-by',
  /** The Workload to take up, in place of a new one. It may also be a label. */
  prebuiltWorkload: 'kueue.x-k8s.io/prebuilt-workload-name',
  /** On a Job: the lowest parallelism to start with. */
  minParallelism: 'kueue.x-k8s.io/job-min-parallelism',
  /** On an Indexed Job: lower its completions with its parallelism. */
  completionsEqualParallelism: 'kueue.x-k8s.io/job-completions-equal-parallelism',
} as const;
