import { type Reasons } from '@headway-k8s/core';

export const RAY_REASONS = {
  InvalidRayClusterSpec: {
    meaning:
      "The RayCluster's spec is invalid, and the message has each field's path. Pods stay as they are; suspension and deletion still work.",
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  InvalidRayClusterMetadata: {
    meaning:
      "The RayCluster's name or one of its annotations is invalid. Pods stay as they are; suspension and deletion still work.",
    advice: 'Correct the field that is named.',
    stall: false,
  },
  InvalidRayJobSpec: {
    meaning: "The RayJob's spec was edited in a way that the running attempt cannot use.",
    advice: 'Take the edit back.',
    command: { verb: 'edit' },
    stall: false,
  },
  InvalidRayJobStatus: {
    meaning: "The RayJob's status was edited in a way that the running attempt cannot use.",
    advice: 'Take the edit back.',
    stall: false,
  },
  InvalidRayCronJobSpec: {
    meaning: "The RayCronJob's schedule, name or template is invalid, so it creates no RayJob.",
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  ServiceAccountNotFound: {
    meaning: 'A Pod template names a ServiceAccount that is missing.',
    advice: 'Create that ServiceAccount, or correct its name.',
    stall: { after: '15m', remedy: 'Suspend' },
  },
  AutoscalerServiceAccountNotFound: {
    meaning: "The head's template names a ServiceAccount for the autoscaler that is missing.",
    advice: 'Create that ServiceAccount, or correct its name.',
    stall: { after: '15m', remedy: 'Suspend' },
  },
  PodsKeepFailing: {
    meaning: "A Ray group's Pods have died at their start twice or more in a row.",
    advice: 'Read the log of the dead Pod, which is kept for that.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  HeadPodLost: {
    meaning: 'The head is gone, and `ray.io/disable-provisioned-head-restart` forbids another.',
    advice: 'Delete the cluster, or remove the annotation to get a new head.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  HeadNotSelected: {
    meaning:
      'The head Service selects a label that the head Pod does not have, so nothing can reach Ray through it.',
    advice: "Correct the Service's selector, or delete the Service so that it is made again.",
    stall: { after: '15m', remedy: 'Suspend' },
  },
  StorageDiffers: {
    meaning: "The claim for the head's embedded storage differs from the spec.",
    advice: 'Edit the claim or the spec, or delete the claim and lose its data.',
    stall: false,
  },
  RedisCleanupRunning: {
    meaning: 'A deleted RayCluster waits for the Job that removes its keys from Redis.',
    advice: "Wait. If this lasts, read that Job's log.",
    quotesRefusal: true,
    stall: false,
  },
  RayClusterNotFound: {
    meaning: 'The RayCluster that a RayJob selects is missing.',
    advice: 'Create that RayCluster, or correct `clusterSelector`.',
    stall: false,
  },
  RayClusterNotReady: {
    meaning: 'The cluster of a RayJob or a RayService is not ready, judging by its current Pods.',
    advice: 'Wait. If this lasts, ask why the RayCluster is not ready.',
    stall: { after: '30m', remedy: 'Retry' },
  },
  RayClusterSuspended: {
    meaning: 'The cluster of a RayJob or a RayService is suspended.',
    advice: 'Resume the RayCluster.',
    stall: false,
  },
  RayClusterTerminating: {
    meaning: 'An old RayCluster must be gone first, and is still being deleted.',
    advice: 'Wait. If this lasts, ask why that object has not gone.',
    stall: { after: '1h', remedy: 'Suspend', awaitsDeletion: true },
  },
  ReplicaFailure: {
    meaning:
      'The cluster of a RayJob or a RayService has this condition, and gives no reason for it.',
    advice: "Read the RayCluster's conditions and Events.",
    quotesRefusal: true,
    stall: false,
  },
  NoDashboardPort: {
    meaning: 'The head Service is missing, leads elsewhere or has no port named `dashboard`.',
    advice: 'Give the head a port named `dashboard`, or fix its Service.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  AuthNotSupported: {
    meaning: 'The selected cluster has `enableK8sTokenAuth`, with which no RayJob can run.',
    advice: 'Select another cluster.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  DashboardUnreachable: {
    meaning:
      'The dashboard gives no answer, an error, or an answer that does not describe a job. The message says when the job will fail.',
    advice: "Read the head's log, and check that no NetworkPolicy keeps the operator out.",
    command: { verb: 'logs', about: 'Pod' },
    stall: { after: '30m', remedy: 'Retry' },
  },
  DashboardNeverReached: {
    meaning:
      'Ray is ready in the head, but this operator has never had an answer from its dashboard. The job is not failed for that.',
    advice:
      "Let the operator's Pods through NetworkPolicies and any service mesh to the head's dashboard port, or run it with `--use-kubernetes-proxy`. `headway doctor ray` names the policies.",
    stall: false,
  },
  WaitingForJobId: {
    meaning: 'In `InteractiveMode`, `spec.jobId` is missing.',
    advice: 'Submit the job to Ray, and put its id in `spec.jobId`.',
    stall: { after: '1h', remedy: 'Suspend' },
  },
  RayJobNotFound: {
    meaning: 'In `InteractiveMode`, Ray has no job of that id.',
    advice: 'Submit it, or correct `spec.jobId`.',
    stall: { after: '1h', remedy: 'Suspend' },
  },
  SubmitterNotRunning: {
    meaning: "The submitter's Job has no Pod.",
    advice: "Read the refusal in the message, or the Events of the submitter's Job.",
    quotesRefusal: true,
    stall: { after: '30m', remedy: 'Retry' },
  },
  JobNotSubmitted: {
    meaning: 'Ray has not got the job yet.',
    advice: "Wait. If this lasts, read the submitter's log.",
    stall: { after: '30m', remedy: 'Retry' },
  },
  FailedToSubmit: {
    meaning: "The operator's call to submit the job failed. The message has Ray's words.",
    advice: "Fix what Ray objects to, or read the head's log.",
    onlyInOperator: true,
    stall: { after: '30m', remedy: 'Retry' },
  },
  RayJobPending: {
    meaning: 'Ray has the job but has not started it. The message quotes Ray.',
    advice: "Check the runtime environment, and that the cluster has the entrypoint's resources.",
    stall: { after: '1h', remedy: 'Retry' },
  },
  SubmitterEnded: {
    meaning: 'The submitter has ended, and Ray still runs the job.',
    advice: 'Wait: the operator allows the other a limited time.',
    stall: false,
  },
  SubmitterStillRunning: {
    meaning: 'The job has ended in Ray, and its submitter still runs.',
    advice: 'Wait: the operator allows the other a limited time.',
    stall: false,
  },
  RayJobNotStopped: {
    meaning: 'The RayJob has ended, and its job may still run in Ray.',
    advice: "Stop the job with Ray's own client, or read the head's log.",
    stall: false,
  },
  InvalidRayServiceSpec: {
    meaning:
      "The RayService's spec is invalid, and the message has each field's path. Its clusters go on serving; suspension and deletion still work.",
    advice: 'Correct the field that is named.',
    command: { verb: 'edit' },
    stall: false,
  },
  InvalidRayServiceMetadata: {
    meaning: "The RayService's name, or one of its labels or annotations, is invalid.",
    advice: 'Correct the field that is named.',
    stall: false,
  },
  ServeUnreachable: {
    meaning: "The dashboard of a RayService's cluster does not say how Serve is doing.",
    advice:
      "Read the head's log, check that its image has `ray[serve]`, and that no NetworkPolicy keeps the operator out.",
    onlyInOperator: true,
    stall: { after: '30m', remedy: 'Suspend' },
  },
  FailedToUpdateServeApplications: {
    meaning:
      "The call that gives Ray the Serve config failed. If Ray rejects the config, its words are in the RayService's condition `ServeConfigRejected`.",
    advice: "Correct `serveConfigV2`, or read the head's log.",
    onlyInOperator: true,
    stall: { after: '15m', remedy: 'Suspend' },
  },
  ServeApplicationNotReady: {
    meaning: 'A Serve application is still being deployed, or there is none.',
    advice:
      "Wait. If this lasts, check that the cluster has its replicas' resources. Ray's words are in the RayService's status.",
    stall: { after: '1h', remedy: 'Suspend' },
  },
  ServeApplicationFailed: {
    meaning: 'Ray reports a Serve application as `DEPLOY_FAILED` or `UNHEALTHY`.',
    advice: "Fix what Ray objects to. Its words are in the RayService's status.",
    stall: { after: '15m', remedy: 'Suspend' },
  },
  NoServeEndpoints: {
    meaning: 'The Serve applications run, but no ready Pod has a healthy Serve proxy.',
    advice:
      'Check `proxy_location` and `excludeHeadPodFromServeSvc`, and that workers listen on their port named `serve`.',
    stall: { after: '30m', remedy: 'Suspend' },
  },
  UpgradePending: {
    meaning:
      "A RayService's pending cluster cannot take over yet, so the active one goes on serving. The message has the cause.",
    advice:
      'Fix that cause, or take the edit back. If there is no room for two clusters, suspend and resume the service, which interrupts it.',
    stall: false,
  },
  RayClusterOutdated: {
    meaning:
      "A RayService's `rayClusterConfig` was edited, but it may not have a second cluster: its `upgradeStrategy` is `None`, or it is queued.",
    advice: 'Suspend and resume the service, which interrupts it, or take the edit back.',
    stall: false,
  },
  ServiceTerminating: {
    meaning:
      'A RayService is being suspended, and its Service, Gateway or HTTPRoute has not gone yet.',
    advice: "Wait. If this lasts, see that its finalizer's controller runs.",
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
  GatewayNotReady: {
    meaning: "A RayService's Gateway or HTTPRoute is not accepted, so no traffic is moved.",
    advice: 'See that the GatewayClass exists and that its controller runs.',
    command: { verb: 'describe', about: 'blocker' },
    stall: false,
  },
} as const satisfies Reasons;
