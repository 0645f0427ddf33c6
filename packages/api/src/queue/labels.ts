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
  /** On a Pod that is queued by a scheduling gate, with the value `true`. */
  managed: 'kueue.x-k8s.io/managed',
  podSet: 'kueue.x-k8s.io/podset',
  /** On a Pod of a group: its rank. */
  podIndex: 'kueue.x-k8s.io/pod-group-pod-index',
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
  /** `true` on a job that may change its size while it runs, and on its Workloads. */
  elastic: 'kueue.x-k8s.io/elastic-job',
  /** On a Workload: the `namespace/name` of the slice that it replaces. */
  replacementFor: 'kueue.x-k8s.io/workload-slice-replacement-for',
  /** On a Workload: the name of the job's first slice. */
  sliceName: 'kueue.x-k8s.io/workload-slice-name',
  /** On every Pod that was started under a Workload: its name, or that of the job's first slice. */
  workload: 'kueue.x-k8s.io/workload',
  /** `true` on the Workload of a Pod group. */
  isGroup: 'kueue.x-k8s.io/is-group-workload',
  /** On a Job: the lowest parallelism to start with. */
  minParallelism: 'kueue.x-k8s.io/job-min-parallelism',
  /** On an Indexed Job: lower its completions with its parallelism. */
  completionsEqualParallelism: 'kueue.x-k8s.io/job-completions-equal-parallelism',
} as const;

/** The `managedBy` of a job that Kueue runs on another cluster. */
export const MULTIKUEUE = 'kueue.x-k8s.io/multikueue';

/** The annotations of a Pod that is queued by a scheduling gate. */
export const PodAnnotation = {
  /** The name of its group, and of that group's Workload. It may also be a label. */
  groupName: 'kueue.x-k8s.io/pod-group-name',
  totalCount: 'kueue.x-k8s.io/pod-group-total-count',
  /** The name of its pod set in the group. */
  roleHash: 'kueue.x-k8s.io/role-hash',
  /** `false` ends the group once none of its Pods runs. */
  retriable: 'kueue.x-k8s.io/retriable-in-group',
  /** `true` if the group never ends. */
  serving: 'kueue.x-k8s.io/pod-group-serving',
  /** `true` if its first Pod stands for the whole group. */
  fastAdmission: 'kueue.x-k8s.io/pod-group-fast-admission',
  /** The label that numbers the Pods of its group, in place of `QueueLabel.podIndex`. */
  indexLabel: 'kueue.x-k8s.io/pod-group-pod-index-label',
  /** The number of a pod set's first Pod, if that is not 0. */
  indexOffset: 'kueue.x-k8s.io/pod-index-offset',
  /** The framework whose template asks for the gate. */
  parent: 'kueue.x-k8s.io/pod-suspending-parent',
} as const;

/** What a Pod template asks of topology. A level is named by the key of its label. */
export const TopologyAnnotation = {
  /** The level at which all its Pods share a domain. */
  required: 'kueue.x-k8s.io/podset-required-topology',
  /** The level at which they should. */
  preferred: 'kueue.x-k8s.io/podset-preferred-topology',
  /** `true` to place them wherever there is room. */
  unconstrained: 'kueue.x-k8s.io/podset-unconstrained-topology',
  sliceLevel: 'kueue.x-k8s.io/podset-slice-required-topology',
  sliceSize: 'kueue.x-k8s.io/podset-slice-size',
  /** Slices within slices, as JSON. */
  sliceLayers: 'kueue.x-k8s.io/podset-slice-required-topology-constraints',
  /** A name that two templates share, to be placed together. */
  group: 'kueue.x-k8s.io/podset-group-name',
} as const;

/** The scheduling gates that the queue lifts. */
export const QueueGate = {
  admission: 'kueue.x-k8s.io/admission',
  elastic: 'kueue.x-k8s.io/elastic-job',
  topology: 'kueue.x-k8s.io/topology',
} as const;

/** The `controllerName` of an AdmissionCheck that makes ProvisioningRequests. */
export const PROVISIONING_CONTROLLER = 'kueue.x-k8s.io/provisioning-request';

export const VISIBILITY_GROUP = 'visibility.kueue.x-k8s.io';
