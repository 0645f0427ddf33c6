import { LIFT_THE_REFUSAL, type Reasons } from '@headway-k8s/core';

/** Why a job has not been admitted. */
export const QUOTA_REASONS = {
  WaitingForQuota: {
    meaning:
      "The job waits its turn, and the message says what it needs. This reason is in its Workload's `QuotaReserved` condition, not in an annotation.",
    advice:
      'Wait for a job that holds quota to end, or ask for less, for a higher priority or for more quota.',
    stall: false,
  },
  Preempted: {
    meaning:
      'The job was preempted and is queued again. The message names the Workload that preempted it.',
    advice:
      'Wait for a job that holds quota to end, or ask for less, for a higher priority or for more quota.',
    stall: false,
  },
  WaitingForPreemptedWorkloads: {
    meaning: 'Quota is held for the job until the Pods of the named Workloads have stopped.',
    advice: 'Wait. If this lasts, ask why those Workloads have not stopped.',
    stall: false,
  },
  WaitingForPodsReady: {
    meaning:
      'The job is next, but `blockAdmission` waits for the Pods of the named Workloads to be ready.',
    advice: 'Wait. If this lasts, ask why those Workloads are not ready.',
    stall: false,
  },
  ExceedsMaxQuota: {
    meaning: 'The job would not fit even if its whole cohort tree were idle.',
    advice: 'Ask for less, or have the quota raised.',
    command: { verb: 'describe', about: 'ClusterQueue' },
    stall: false,
  },
  ExceedsTopology: {
    meaning:
      "The job's Pods would not [fit on its flavor's Nodes](queue-topology.md#a-job-that-does-not-fit) even if all were up and ran no other job.",
    advice: 'Ask for less, or for a wider level, or have Nodes added or labelled.',
    stall: false,
  },
  TopologyPlacementFailed: {
    meaning:
      'Quota is free for the job, but its Pods do not fit on the Nodes at present. The message names the domain that comes nearest, and who holds the rest of it.',
    advice: 'Wait for those jobs to end, or prefer the level in place of requiring it.',
    stall: false,
  },
  TopologyPending: {
    meaning:
      'The job holds quota and its checks are `Ready`, but the Nodes that were provisioned for it have no room for it yet.',
    advice: 'See that the new Nodes are ready, and have the labels of the Topology.',
    stall: false,
  },
  TooManyFlavorChoices: {
    meaning:
      "Even with all quota free, the [search for the job's flavors](queue-scheduling.md#flavors) reaches its bound before it finds any that fit.",
    advice: 'Give its pod sets node selectors that leave fewer flavors to try, or ask for less.',
    command: { verb: 'describe', about: 'ClusterQueue' },
    stall: false,
  },
  PreemptorCannotStart: {
    meaning:
      'The job preempts nobody, because its Pods [need an object that is missing](queue-scheduling.md#a-job-that-cannot-start).',
    advice: 'Create what is missing, or correct its name in the job.',
    stall: false,
  },
  PreemptionCycle: {
    meaning:
      'The job and another have been [preempting each other](queue-scheduling.md#preemption-cycles), so the other may run until the time in the message.',
    advice: 'Wait until then, or have the quota raised so that one of them need not borrow.',
    stall: false,
  },
  ResourceNotCovered: {
    meaning: 'The ClusterQueue has no quota for a resource that the job requests.',
    advice: 'Drop that request, or use a queue that covers the resource.',
    stall: false,
  },
  NoMatchingFlavor: {
    meaning:
      "No flavor of the ClusterQueue matches the selector, affinity and tolerations of the job's Pods.",
    advice: "Change the job's node selector or tolerations, or use another queue.",
    stall: false,
  },
  NamespaceNotSelected: {
    meaning:
      "The ClusterQueue's `namespaceSelector` is absent, or does not select the job's namespace.",
    advice: "Use another queue, or have this one's `namespaceSelector` widened.",
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
  InvalidRequests: {
    meaning:
      "The job's Pods violate a LimitRange, contradict their RuntimeClass, or request more than their limit.",
    advice: 'Correct what is named.',
    stall: false,
  },
  InvalidJob: {
    meaning:
      'The job has a field that the queue finds malformed or does not support, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  InvalidWorkload: {
    meaning:
      'The Workload has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  NoQueueName: {
    meaning: 'Every job in this namespace must be queued, and this one names no queue.',
    advice: 'Name a LocalQueue in the label `kueue.x-k8s.io/queue-name`.',
    stall: false,
  },
  LocalQueueDoesNotExist: {
    meaning: 'The LocalQueue that the job names does not exist in its namespace.',
    advice: 'Name a queue that exists, or have this one created.',
    command: { verb: 'get', all: 'localqueues' },
    stall: false,
  },
  ClusterQueueDoesNotExist: {
    meaning: "The job's LocalQueue points to a ClusterQueue that does not exist.",
    advice: 'Have that ClusterQueue created, or use another queue.',
    stall: false,
  },
  LocalQueueIsInactive: {
    meaning:
      "The LocalQueue's `Active` condition is false. The message gives [the queue's own reason](#queues-that-admit-nothing).",
    advice: 'Have its owner look at it.',
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
  ClusterQueueIsInactive: {
    meaning:
      "The ClusterQueue's `Active` condition is false. The message gives [the queue's own reason](#queues-that-admit-nothing).",
    advice: 'Have its owner look at it.',
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
  PriorityClassNotFound: {
    meaning: 'The PriorityClass or WorkloadPriorityClass that the job names is missing.',
    advice: 'Have that class created, or name one that exists.',
    stall: false,
  },
  RuntimeClassNotFound: {
    meaning: "The RuntimeClass that the job's Pods name is missing.",
    advice: 'Have that class created, or name one that exists.',
    stall: false,
  },
  ResourceClaimNotUsable: {
    meaning:
      "A claim of the job's Pods cannot be charged. Its template or its DeviceClass is missing, the class is in no mapping, or it asks for no fixed number of devices.",
    advice:
      'Create or correct what is named, or have the class added to [`deviceClassMappings`](queue-devices.md).',
    stall: false,
  },
  WaitingToGrow: {
    meaning: 'An elastic job runs with fewer Pods than it wants, and the rest wait for quota.',
    advice: 'Wait for quota to come free, or have it raised. The job runs on meanwhile.',
    stall: false,
  },
  PodGroupIncomplete: {
    meaning:
      'Fewer Pods of the group exist than its `pod-group-total-count`, so it is not queued yet.',
    advice: 'Create the rest of its Pods.',
    stall: false,
  },
  WaitingForReplacementPods: {
    meaning:
      'Some Pods of the group have failed or were deleted. The group keeps any quota that it holds, and is not queued again until they are replaced.',
    advice: 'Create Pods in their place, or delete the whole group.',
    stall: { after: '30m', remedy: 'Suspend', onlyWithQuota: true },
  },
  PodsExceedWorkload: {
    meaning:
      "A gated Pod is larger than its group's Workload describes, or is one too many for it, while other Pods of the group run.",
    advice:
      'Delete the Pod. For a StatefulSet or a LeaderWorkerSet, scale to 0 and back to queue it at its new size.',
    stall: false,
  },
  WorkloadNameConflict: {
    meaning: 'The Pod group is named after a Workload that belongs to something else.',
    advice: 'Give the group another name.',
    stall: false,
  },
  OnHold: {
    meaning:
      'The StatefulSet is scaled to 0, so its Workload is out of the queue. This reason is not written to an annotation.',
    advice: 'Scale it up.',
    stall: false,
  },
  AdmissionGated: {
    meaning: 'The annotation `kueue.x-k8s.io/admission-gated-by` keeps the job out of the queue.',
    advice: 'See that the controller which owns the gate is running, or remove the gate.',
    stall: false,
  },
  AdmissionChecksPending: {
    meaning: 'The job holds quota, but an admission check is not `Ready` yet.',
    advice: "See that the check's controller runs.",
    command: { verb: 'describe', about: 'AdmissionCheck' },
    stall: false,
  },
  ProvisioningPending: {
    meaning:
      "The job holds quota while the cluster autoscaler adds Nodes for it. The message has the request's age, and what the autoscaler last said.",
    advice: "If the autoscaler has said nothing, see that it runs and serves the request's class.",
    command: { verb: 'describe', all: 'provisioningrequests' },
    stall: false,
  },
  RequeueBackoff: {
    meaning:
      "The job backs off after an admission check's `Retry`, a failed start, or Pods that were not ready.",
    advice: 'Fix what ended the last attempt, or the next will end the same way.',
    stall: false,
  },
  Deactivated: {
    meaning:
      "The job's Workload is inactive. If a limit or an admission check caused that, the message names it.",
    advice: 'Queue it again.',
    stall: false,
  },
  NamespaceNotManaged: {
    meaning: 'The job is suspended and names a queue, but jobs in its namespace are never queued.',
    advice: 'Submit it in another namespace, or resume it yourself.',
    stall: false,
  },
  OwnerNotQueued: {
    meaning:
      'The job names a queue but runs unqueued, because its owner is a job that has no Workload.',
    advice: "Put the queue's label on its owner.",
    stall: false,
  },
  OwnerNotFound: {
    meaning:
      'The job names as its controller a job that does not exist, so no Workload covers it. It stays suspended.',
    advice: 'Remove that owner reference, to queue the job by itself.',
    command: { verb: 'edit' },
    stall: false,
  },
  ExceedsParent: {
    meaning:
      'The job belongs to a queued job, and asks for more Pods, larger Pods or other Nodes than that job describes.',
    advice: 'Undo the edit or delete the job, and make the change in its parent.',
    command: { verb: 'edit' },
    stall: false,
  },
} as const satisfies Reasons;

/** Why a job and its Workload disagree. */
export const WORKLOAD_REASONS = {
  NoPods: {
    meaning:
      'An admitted job has no Pod. The queue says this for a Job, a configured kind, and any job that `managedBy` leaves to another controller.',
    advice: "Read the refusal in the message, or see that the kind's controller runs.",
    quotesRefusal: true,
    stall: { after: '30m', remedy: 'Suspend' },
  },
  PodsNotStopped: {
    meaning:
      'The job is suspended or deleted, but a Pod has not stopped, so its quota is not free yet.',
    advice: 'Wait for the Pods to stop. If this lasts, find out what keeps them.',
    stall: false,
  },
  PodsOutliveJob: {
    meaning:
      'The job has ended, but some of its Pods still run, so it keeps its quota. From a minute after its end, they are stopped if another job waits for that quota.',
    advice:
      "Wait for the Pods to end, or delete them. A training job's `cleanPodPolicy` can do that.",
    stall: false,
  },
  SuspensionNotConfirmed: {
    meaning: 'The job is suspended, but its controller has not reported that it has stopped.',
    advice: "See that the kind's controller runs.",
    stall: false,
  },
  UnlistedQuotaInUse: {
    meaning:
      'Workloads hold a flavor or a resource that was taken out of their ClusterQueue. The queue still admits others.',
    advice: 'Wait for those jobs to end, or list it again.',
    stall: false,
  },
  EvictionNotCompleted: {
    meaning: 'A Workload that has no job is evicted, and still holds its quota.',
    advice: 'Have its creator stop its Pods and clear `status.admission`, or delete it.',
    stall: false,
  },
  PrebuiltWorkloadNotFound: {
    meaning: 'The prebuilt Workload that the job names is missing.',
    advice: 'Create that Workload, or take its name off the job.',
    stall: false,
  },
  PrebuiltWorkloadTaken: {
    meaning: 'The prebuilt Workload that the job names belongs to another job.',
    advice: 'Give the job a Workload of its own.',
    stall: false,
  },
  WorkloadFinished: {
    meaning: "The job's Workload is finished, but the job is not.",
    advice: 'Delete the Workload, to queue the job again.',
    command: { verb: 'delete', about: 'Workload' },
    stall: false,
  },
  WorkloadNotDeleted: {
    meaning: "A finalizer keeps the job's old Workload from being deleted.",
    advice: "See that the finalizer's controller runs.",
    stall: false,
  },
  ErrWorkloadCompose: {
    meaning: "The API server refuses to create the job's Workload.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  WorkloadWriteRefused: {
    meaning: "The API server refuses to update the job's Workload.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  FailedToStart: {
    meaning: 'The API server refuses the edit that starts a queued job.',
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  FailedToRestore: {
    meaning: 'The API server refuses the edit that undoes what the start of a queued job added.',
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
  JobWriteRefused: {
    meaning: "The API server refuses an edit of this Workload's job.",
    ...LIFT_THE_REFUSAL,
    stall: false,
  },
} as const satisfies Reasons;

/** Why a queue admits nothing. */
export const INACTIVE_QUEUE_REASONS = {
  Stopped: {
    meaning:
      'The queue has a `stopPolicy`. This is in its `Active` condition, and in no annotation.',
    advice: 'Set its `stopPolicy` to `None`.',
    stall: false,
  },
  Terminating: {
    meaning: 'The ClusterQueue is being deleted.',
    advice: 'Use another queue.',
    stall: false,
  },
  NodeStillTainted: {
    meaning:
      'A Node was tainted as [suspect](bad-nodes.md), and the queue operator has since been started without the right to lift that.',
    advice: 'Lift the taint `headway.dev/suspect` with `kubectl taint`.',
    stall: false,
  },
  InUse: {
    meaning:
      'A Workload still holds quota in a deleted ClusterQueue, or a deleted flavor, check or Topology is still named.',
    advice: 'Wait for the jobs to end, or take it out of the queues that list it.',
    stall: false,
  },
  FlavorNotFound: {
    meaning: 'A ResourceFlavor that the ClusterQueue lists is missing.',
    advice: 'Create it, or take it out of the ClusterQueue.',
    stall: false,
  },
  TopologyNotFound: {
    meaning: "A Topology that one of the ClusterQueue's flavors names is missing.",
    advice: "Create it, or correct the flavor's `topologyName`.",
    stall: false,
  },
  AdmissionCheckNotFound: {
    meaning: 'An AdmissionCheck that the ClusterQueue lists is missing.',
    advice: 'Create it, or take it out of the ClusterQueue.',
    stall: false,
  },
  AdmissionCheckInactive: {
    meaning: "A check's own controller has not marked it `Active`.",
    advice: "See that the check's controller runs.",
    stall: false,
  },
  CohortCycle: {
    meaning: 'The `parentName`s of the cohorts above the ClusterQueue form a cycle.',
    advice: 'Remove one `parentName` of the cycle.',
    stall: false,
  },
  InvalidFlavor: {
    meaning:
      'A ResourceFlavor has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    stall: false,
  },
  InvalidAdmissionCheck: {
    meaning:
      'An AdmissionCheck has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    stall: false,
  },
  InvalidCohort: {
    meaning: 'A Cohort has a field that is malformed or not supported, and no webhook refused it.',
    advice: 'Correct the field that is named.',
    stall: false,
  },
} as const satisfies Reasons;
