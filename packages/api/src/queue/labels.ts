/** The labels that tie jobs, Workloads and Pods to queues. */
export const QueueLabel = {
  /** On a job: the LocalQueue that it waits in. */
  queueName: 'kueue.x-k8s.io/queue-name',
  /** On a job: its WorkloadPriorityClass. */
  priorityClass: 'kueue.x-k8s.io/priority-class',
  /** On a job: how many seconds it may be admitted for. */
  maxExecTime: 'kueue.x-k8s.io/max-exec-time-seconds',
  /** On a Workload: the UID of its job. */
  jobUid: 'kueue.x-k8s.io/job-uid',
  podSet: 'kueue.x-k8s.io/podset',
  localQueueName: 'kueue.x-k8s.io/local-queue-name',
  clusterQueueName: 'kueue.x-k8s.io/cluster-queue-name',
  /** On every Pod that was started under a Workload. It finds them even once their job is gone. */
  podJobUid: 'headway.dev/queued-job-uid',
} as const;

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

/** The `managedBy` of a job that Kueue runs on another cluster. */
export const MULTIKUEUE = 'kueue.x-k8s.io/multikueue';
