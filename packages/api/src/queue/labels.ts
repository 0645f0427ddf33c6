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
} as const;
