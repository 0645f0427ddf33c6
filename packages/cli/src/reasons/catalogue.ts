// Every reason that a wait can have. docs/troubleshooting.md and `why`'s next steps come from here,
// and `npm run generate` refuses a reason that is in the source and not here, or the reverse.

/** A name that ends in `…` stands for all that start so. The texts are Markdown. */
type Row = readonly [names: readonly string[], meaning: string, advice: string];

const ITS_TURN =
  'Wait for a job that holds quota to end, or ask for less, for a higher priority or for more quota.';
const READ_THE_LOG = "Read the operator's log.";
const MEND_THE_FIELD = 'Correct the field that is named.';
const LIFT_THE_REFUSAL =
  'Free or raise the quota, change the job as the refusal asks, or have the webhook or policy that is named changed.';

// prettier-ignore
export const SECTIONS = {
  'Quota and queues': [
    [['WaitingForQuota'], "It waits its turn, and the message says what it needs. This is in its Workload's `QuotaReserved` condition, and in no annotation.", ITS_TURN],
    [['Preempted'], 'It is back in line. The message names the Workload that it made room for.', ITS_TURN],
    [['WaitingForPreemptedWorkloads'], 'Quota is held for it until the Pods of the Workloads named have stopped.', 'Wait. If this lasts, ask why those Workloads have not stopped.'],
    [['WaitingForPodsReady'], 'It is next, and `blockAdmission` waits for the Pods of the Workloads named.', 'Wait. If this lasts, ask why those Workloads are not ready.'],
    [['ExceedsMaxQuota'], 'It would not fit even if its whole tree of cohorts were idle.', 'Ask for less, or have the quota raised.'],
    [['ResourceNotCovered'], 'Its ClusterQueue has no quota for a resource that it requests.', 'Drop that request, or use a queue that covers the resource.'],
    [['NoMatchingFlavor'], "No flavor of its ClusterQueue suits its Pods' selector, affinity and tolerations.", "Change the job's node selector or tolerations, or use another queue."],
    [['NamespaceNotSelected'], "The ClusterQueue's `namespaceSelector` leaves its namespace out, or is absent.", "Use another queue, or have this one's `namespaceSelector` widened."],
    [['InvalidRequests'], 'Its Pods break a LimitRange, or request more than their limit.', 'Correct the requests or limits that are named.'],
    [['NoQueueName'], 'Every job here is queued, and this one names no queue.', 'Name a LocalQueue in the label `kueue.x-k8s.io/queue-name`.'],
    [['LocalQueueDoesNotExist'], 'Its namespace has no LocalQueue of that name.', 'Name a queue that exists, or have this one created.'],
    [['ClusterQueueDoesNotExist'], 'Its LocalQueue leads to a ClusterQueue that is missing.', 'Have that ClusterQueue created, or use another queue.'],
    [['LocalQueueIsInactive', 'ClusterQueueIsInactive'], "The queue's `Active` condition is false. The message gives [the queue's own reason](#queues-that-admit-nothing).", 'Have its owner mend the queue, or use another.'],
    [['Inadmissible'], 'Its Workload says that its queue is missing or inactive, and you may not read which.', 'Have the queue mended, or name another.'],
    [['Queued'], 'It is suspended for a queue, and you may not read its Workload.', 'Ask for the right to read Workloads and LocalQueues in this namespace.'],
    [['PriorityClassNotFound', 'RuntimeClassNotFound'], 'A class that it names is missing.', 'Have that class created, or name one that exists.'],
    [['AdmissionGated'], 'It is kept out of line by `kueue.x-k8s.io/admission-gated-by`.', 'See that the controller which owns the gate is running, or remove the gate.'],
    [['AdmissionChecksPending'], 'It holds quota, and a check has not let it through.', "See that the check's controller runs."],
    [['RequeueBackoff'], "It pauses after a check's `Retry`, a failed start, or Pods that were not ready.", 'Mend what ended the last attempt, or the next will end the same way.'],
    [['Deactivated'], 'Its Workload is inactive. The message has the limit or the check that caused it, if one did.', 'Queue it again.'],
    [['NamespaceNotManaged'], 'It is suspended and names a queue, in a namespace whose jobs are never queued.', 'Submit it in another namespace, or resume it yourself.'],
    [['OwnerNotQueued'], 'It names a queue, but runs outside it, as it belongs to a job that has no Workload.', "Put the queue's label on its owner."],
  ],

  'Workloads and their jobs': [
    [['NoPods'], 'An admitted Job, or one of a configured kind, has no Pod.', "Read the refusal in the message, or see that the kind's controller runs."],
    [['PodsNotStopped'], 'It is suspended or deleted, but a Pod lives on, so its quota is not free yet.', 'Wait for the Pods to stop. If this lasts, find out what keeps them.'],
    [['SuspensionNotConfirmed'], 'It is suspended, but its controller has not reported it stopped.', "See that the kind's controller runs."],
    [['JobStopping'], 'A Workload waits for its job to stop; or a JobSet, for one of its Jobs to stop before it resumes.', 'Wait. If this lasts, ask why that job has not stopped.'],
    [['EvictionNotCompleted'], 'A Workload that has no job is evicted, and still holds its quota.', 'Have its creator stop its Pods and clear `status.admission`, or delete it.'],
    [['PrebuiltWorkloadNotFound'], 'The Workload that it names is missing.', 'Create that Workload, or take its name off the job.'],
    [['PrebuiltWorkloadTaken'], "The Workload that it names is another job's.", 'Give the job a Workload of its own.'],
    [['WorkloadFinished'], 'Its Workload ended before it did.', 'Delete the Workload, to queue the job again.'],
    [['WorkloadNotDeleted'], 'Its old Workload is kept by a finalizer.', "See that the finalizer's controller runs."],
  ],

  'Queues that admit nothing': [
    [['Stopped'], 'The queue has a `stopPolicy`. This is in its `Active` condition, and in no annotation.', 'Set its `stopPolicy` to `None`.'],
    [['Terminating'], 'The ClusterQueue is being deleted.', 'Use another queue.'],
    [['InUse'], 'A deleted ClusterQueue still lends quota, or a deleted flavor or check is still listed by a queue.', 'Wait for the jobs to end, or take it out of the queues that list it.'],
    [['FlavorNotFound', 'AdmissionCheckNotFound'], 'Something that the ClusterQueue lists is missing.', 'Create it, or take it out of the ClusterQueue.'],
    [['AdmissionCheckInactive'], "A check's own controller has not marked it `Active`.", "See that the check's controller runs."],
    [['CohortCycle'], 'The `parentName`s above it go round in a cycle.', 'Remove one `parentName` of the cycle.'],
    [['InvalidFlavor', 'InvalidAdmissionCheck', 'InvalidCohort'], 'That object got past the webhook with a field that is malformed or not supported.', MEND_THE_FIELD],
  ],

  'Placing Pods': [
    [['PodUnschedulable'], "No Node fits a Pod. The message has the scheduler's words.", "Free or add a Node that fits, or change the Pod's requests, selector or tolerations."],
    [['NoNodeFits'], 'A Pod asks for more than the largest Node has, whatever quota is free.', 'Split the work into smaller Pods, or add a larger Node.'],
    [['PodNotScheduled'], 'No scheduler has answered for a Pod.', 'See that the scheduler which the Pod names is running.'],
    [['PodSchedulingGated'], 'A Pod is held by a scheduling gate.', 'See that the controller which owns the gate is running.'],
    [['PodGroupPending'], 'The gang scheduler has not admitted its PodGroup.', 'See that the gang scheduler runs and that its queue has room.'],
    [['PodGroupUnschedulable'], "The Pods of its PodGroup cannot be placed together. The message has the gang scheduler's words.", 'Free Nodes for the whole group, or make it smaller.'],
    [['PodGroupNotFound'], 'A Pod names a PodGroup that is missing.', 'Create the PodGroup, or correct its name in the Pod template.'],
    [['PodGroupTerminating'], 'An old PodGroup of its name is still being deleted.', "Wait. If this lasts, see that its finalizer's controller runs."],
    [['PodCreationFailed'], "The API server refuses a Job's Pods. The message quotes it.", LIFT_THE_REFUSAL],
    [['PodsMissing'], 'A Job lacks Pods. Its controller backs off after a failed one, or its parallelism is 0.', "Read the last failed Pod's log. If none has failed, see that kube-controller-manager runs."],
    [['ServiceAccountNotFound', 'AutoscalerServiceAccountNotFound'], 'A Pod template names a ServiceAccount that is missing.', 'Create that ServiceAccount, or correct its name.'],
  ],

  'Starting and running Pods': [
    [['PodStarting'], 'A Pod has a Node, and waits for a pull or an init container.', "Wait. If this lasts, read the init container's log."],
    [['PodNotReady'], 'A Pod runs, but a container is not ready.', "Read its log, and check its readiness probe."],
    [['ImagePullFailed'], "An image cannot be pulled. The message has the kubelet's words.", "Correct the image's name and tag, or its `imagePullSecrets`, and submit the job again."],
    [['InvalidImageName'], "An image's name is malformed, so no pull can ever succeed.", "Correct the image's name, and submit the job again."],
    [['ContainerConfigError'], 'A container cannot be made, as for a missing Secret, ConfigMap or key.', 'Create what is missing, or correct the setting that is named.'],
    [['VolumeMountFailed'], 'A volume, or its ConfigMap or Secret, cannot be attached or mounted.', "Create what is missing, or have the volume's storage looked at."],
    [['SecretNotFound', 'ConfigMapNotFound', 'PersistentVolumeClaimNotFound'], 'A Pod needs an object that is missing.', 'Create it, or correct the name in the job.'],
    [['PodSandboxFailed'], "A Pod's sandbox or network cannot be set up.", "Have the Node's runtime and network plugin looked at."],
    [['CrashLoop'], 'A container keeps failing. The message has its last exit code.', "Read the log of its last run."],
    [['OOMKilled'], 'A container was killed for using more memory than it may.', 'Raise its memory request and limit, or have it use less.'],
    [['PodFailed'], 'A Pod has ended in failure, and is not replaced yet.', 'Read its log.'],
    [['PodsKeepFailing'], "A Ray group's Pods have died at their start twice or more in a row.", 'Read the log of the dead Pod, which is kept for that.'],
    [['RestartBackoff'], 'It pauses before the next attempt, or before a Pod is replaced.', 'Mend what ended the last attempt, or the next will end the same way.'],
    [['NodeLost'], "A Pod's Node has stopped reporting, or is gone.", 'Bring the Node back. If it is gone for good, delete it, which frees its Pods.'],
    [['NoProgress'], 'Its Pods run, but none has logged a line within its `headway.dev/progress-timeout`.', 'Look for a deadlock or a hung collective. If it is only quiet, raise the timeout.'],
    [['LogsUnreadable'], "It has a progress timeout, but the operator cannot read its Pods' logs, so a hang would go unseen.", "Mend what the message names, such as the operator's right to read logs."],
    [['DependencyNotMet', 'StartupOrder'], 'A replicated job waits for an earlier one.', 'Wait for the earlier Jobs. Nothing is known to be wrong with them.'],
  ],

  'Stopping and clearing away': [
    [['PodTerminating', 'PodsTerminating'], 'Pods are stopping: to free a name, for a suspension, or after an attempt.', 'Wait for their grace period.'],
    [['PodStuckTerminating'], 'A Pod is still there after its grace period.', "See that its Node and any finalizer's controller run. Once you know that it has stopped, force its deletion."],
    [['JobTerminating', 'RayClusterTerminating', 'ClaimTerminating'], 'An old Job, RayCluster or PersistentVolumeClaim that it needs gone is still being deleted.', 'Wait. If this lasts, ask why that object has not gone.'],
    [['ChildrenTerminating'], 'It is deleted, and goes once its children have.', 'Wait for its Pods to stop.'],
    [['FinalizerPending'], 'It is deleted, and a finalizer keeps it.', 'Start the controller that owns the finalizer. If that is gone for good, remove the finalizer.'],
    [['SidecarRunning'], "A Pod's main container has ended, and its others have the grace period to follow.", 'Wait, or have the sidecar end with the main container.'],
    [['PodsStillRunning'], 'The job has ended, but a Pod still holds resources.', 'Delete the Pod or the job, or set `cleanPodPolicy` next time.'],
    [['RedisCleanupRunning'], "A deleted RayCluster waits for the Job that removes its keys from Redis.", "Wait. If this lasts, read that Job's log."],
  ],

  Ray: [
    [['RayClusterNotFound'], 'The RayCluster that a RayJob selects is missing.', 'Create that RayCluster, or correct `clusterSelector`.'],
    [['RayClusterNotReady'], 'Its RayCluster is not ready, by its live Pods.', 'Wait. If this lasts, ask why the RayCluster is not ready.'],
    [['RayClusterSuspended'], 'Its RayCluster is suspended.', 'Resume the RayCluster.'],
    [['ReplicaFailure'], "Its RayCluster has this condition, and gives no reason for it.", "Read the RayCluster's conditions and Events."],
    [['HeadPodLost'], 'The head is gone, and `ray.io/disable-provisioned-head-restart` forbids another.', 'Delete the cluster, or remove the annotation to get a new head.'],
    [['StorageDiffers'], "The claim for the head's embedded storage differs from the spec.", 'Edit the claim or the spec, or delete the claim and lose its data.'],
    [['NoDashboardPort'], 'The head Service is missing, leads elsewhere or has no port named `dashboard`.', 'Give the head a port named `dashboard`, or mend its Service.'],
    [['AuthNotSupported'], 'The selected cluster has `enableK8sTokenAuth`, with which no RayJob can run.', 'Select another cluster.'],
    [['DashboardUnreachable'], 'The dashboard gives no answer, an error, or an answer that is no job. The message says when the job will fail.', "Read the head's log, and check that no NetworkPolicy keeps the operator out."],
    [['DashboardNeverReached'], 'Ray is ready in the head, but this operator has never had an answer from its dashboard. The job is not failed for that.', "Let the operator's Pods through NetworkPolicies and any service mesh to the head's dashboard port, or run it with `--use-kubernetes-proxy`. `headway doctor ray` names the policies."],
    [['WaitingForJobId'], 'In `InteractiveMode`, `spec.jobId` is missing.', 'Submit the job to Ray, and put its id in `spec.jobId`.'],
    [['RayJobNotFound'], 'In `InteractiveMode`, Ray has no job of that id.', 'Submit it, or correct `spec.jobId`.'],
    [['SubmitterNotRunning'], "The submitter's Job has no Pod.", "Read the refusal in the message, or the Events of the submitter's Job."],
    [['JobNotSubmitted'], 'Ray has not got the job yet.', "Wait. If this lasts, read the submitter's log."],
    [['FailedToSubmit'], "The operator's call to submit the job failed. The message has Ray's words.", "Mend what Ray objects to, or read the head's log."],
    [['RayJobPending'], 'Ray has the job and has not started it. The message has its words.', "Check the runtime environment, and that the cluster has the entrypoint's resources."],
    [['SubmitterEnded', 'SubmitterStillRunning'], 'One of the job and its submitter has ended before the other.', 'Wait: the operator allows the other a limited time.'],
    [['RayJobNotStopped'], 'The RayJob has ended, and its job may still run in Ray.', "Stop the job with Ray's own client, or read the head's log."],
  ],

  'Mistakes and holds in the spec': [
    [['InvalidSpec'], 'It has a field that is malformed or not supported. For a JobSet or a training job this is an edit after its start, to be taken back; one that was invalid from the start fails instead.', MEND_THE_FIELD],
    [['InvalidJob', 'InvalidWorkload'], 'It got past the webhook with a field that the queue finds malformed or does not support.', MEND_THE_FIELD],
    [['InvalidRayClusterSpec', 'InvalidRayClusterMetadata'], "The message has each field's path. Pods stay as they are; suspension and deletion still work.", MEND_THE_FIELD],
    [['InvalidRayJobSpec', 'InvalidRayJobStatus'], 'An edit that the running attempt cannot use.', 'Take the edit back.'],
    [['InvalidRayCronJobSpec'], 'Its schedule, name or template is invalid, so it makes no RayJob.', MEND_THE_FIELD],
    [['InvalidStallPolicy'], 'An annotation of the [stall policy](stalls.md), on the job or its namespace, is misspelt, malformed or not allowed. The job runs on.', 'Correct the annotation that is named.'],
    [['Suspended'], 'It is suspended, and no queue will resume it. This is in no annotation.', 'Resume it.'],
    [['Stalled'], 'The [stall policy](stalls.md) suspended it, for the cause in the message.', 'Mend the cause, and resume it.'],
    [['ManagedElsewhere'], '`managedBy` leaves it to another controller. This is in no annotation, unless a training job names a controller other than the two known.', 'Start that controller, or submit the job again without `managedBy`, which cannot be edited.'],
    [['Failed'], 'It has failed, and waits for nothing.', 'Mend the cause, and submit the job again.'],
  ],

  'Refused writes': [
    [['JobCreationFailed', 'HeadlessServiceCreationFailed', 'PVCCreationFailed'], "A quota, webhook or policy refuses that child of a JobSet. The message has its words.", LIFT_THE_REFUSAL],
    [['FailedToCreate…', 'FailedToUpdate…', 'FailedToDelete…'], "The same, for a Ray kind's child, as in `FailedToCreateWorkerPod`.", LIFT_THE_REFUSAL],
    [['FailedCreate…', 'FailedUpdate…', 'FailedDelete…'], "The same, for a training job's Pod or Service or for a PodGroup, as in `FailedCreatePod`; and as a RayCluster's `ReplicaFailure` has it. A child that the API server calls invalid fails a training job that has not started.", LIFT_THE_REFUSAL],
    [['ErrWorkloadCompose', 'WorkloadWriteRefused'], "The API server refuses to create, or to update, the job's Workload.", LIFT_THE_REFUSAL],
    [['FailedToStart', 'FailedToRestore', 'JobWriteRefused'], 'The API server refuses the edit that starts a queued job, or that undoes what its start added. Its Workload shows the last.', LIFT_THE_REFUSAL],
    [['FailedToStop'], 'The API server refuses to suspend a queued job; or the call to stop a job in Ray failed.', 'Mend what the message objects to.'],
    [['WriteRefused'], 'The API server or a webhook refused some other write. The message has its words.', LIFT_THE_REFUSAL],
    [['NameTaken'], "Someone else's object has a child's name, or an earlier RayCluster's head is still there.", 'Rename the job, or delete what has the name if nobody needs it.'],
    [['SubdomainTaken'], "A Service has the JobSet's subdomain, and would give its Pods no DNS.", 'Choose another `network.subdomain`, or delete that Service.'],
    [['NamespaceTerminating'], 'Nothing can be created in the namespace any more.', 'Submit the job in another namespace.'],
    [['WriteConflict'], 'Another writer keeps changing the object first.', 'Find that writer in `managedFields`, and stop it.'],
  ],

  'The operator and the cluster': [
    [['CRDNotInstalled'], 'A kind that the job needs, such as a PodGroup, is absent.', 'Have that CRD installed. The job goes on by itself.'],
    [['VersionNotServed'], 'That CRD is there, without the version that Headway uses.', 'Have that CRD upgraded. The job goes on by itself.'],
    [['Forbidden'], 'The operator may not read a kind.', "Restore the operator's rights, as by upgrading its chart."],
    [['CacheNotSynced'], 'The operator cannot yet list a kind.', "Wait. If this lasts, read the operator's log."],
    [['CacheFull'], "The namespace's large objects fill their share of the operator's memory.", "Delete large jobs, Pods or Services that are not needed, or raise the operator's memory limit."],
    [['APIServerUnreachable', 'ReadFailed'], 'A write or a read got no answer, or an error.', 'See that the API server is healthy, and that the operator can reach it.'],
    [['ActionFailed'], 'A call to an outside system failed.', READ_THE_LOG],
    [['OperatorError'], 'The decision threw. That is a bug in Headway.', "Report it, with the stack from the operator's log."],
    [['NoOperator'], "Nobody holds the operator's Lease.", 'Install or start the operator.'],
    [['KindNotServed'], 'The operator runs with this kind turned off.', "Have the kind turned on in the operator's flags."],
    [['StepPending'], 'The operator has a step to take, and has not taken it yet.', "Ask again in a moment. If this lasts, read the operator's log."],
  ],
} as const satisfies Readonly<Record<string, readonly Row[]>>;

export type Reason = (typeof SECTIONS)[keyof typeof SECTIONS][number][0][number];

export const ROWS: readonly Row[] = Object.values(SECTIONS).flat();

const ADVICE = new Map(ROWS.flatMap(([names, , advice]) => names.map((name) => [name, advice])));

/** The name under which the catalogue has a reason, if it does. */
export function listedAs(reason: string): Reason | undefined {
  const isFamily = (name: string) => name.endsWith('…') && reason.startsWith(name.slice(0, -1));
  return (ADVICE.has(reason) ? reason : [...ADVICE.keys()].find(isFamily)) as Reason | undefined;
}

/** As plain text. */
export const adviceFor = (reason: Reason): string => (ADVICE.get(reason) ?? '').replaceAll('`', '');
