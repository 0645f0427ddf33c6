import { type Reasons } from '../../decision/reason.js';

/**
 * Why a Pod does not run. `podTrouble` takes them in this order, which has causes before symptoms.
 */
export const POD_REASONS = {
  NodeLost: {
    meaning: "A Pod's Node has stopped reporting, or is gone.",
    advice: 'Bring the Node back. If it is gone for good, delete it, which frees its Pods.',
    command: { verb: 'delete', about: 'Node' },
    stall: { after: '10m', remedy: 'Retry' },
  },
  PodStuckTerminating: {
    meaning: 'A Pod is still there after its grace period.',
    advice:
      "See that its Node and any finalizer's controller run. Once you know that it has stopped, force its deletion.",
    stall: { after: '30m', remedy: 'Fail' },
  },
  InvalidImageName: {
    meaning: "An image's name is malformed, so no pull can ever succeed.",
    advice: "Correct the image's name, and submit the job again.",
    stall: { after: '0s', remedy: 'Fail' },
  },
  ImagePullFailed: {
    meaning: "An image cannot be pulled. The message has the kubelet's words.",
    advice:
      "Correct the image's name and tag, or its `imagePullSecrets`, and submit the job again.",
    stall: { after: '5m', remedy: 'Retry' },
  },
  ContainerConfigError: {
    meaning:
      'A container cannot be created, for example because a Secret, ConfigMap or key is missing.',
    advice: 'Create what is missing, or correct the setting that is named.',
    stall: { after: '10m', remedy: 'Suspend' },
  },
  VolumeMountFailed: {
    meaning: 'A volume, or its ConfigMap or Secret, cannot be attached or mounted.',
    advice: "Create what is missing, or have the volume's storage looked at.",
    stall: { after: '10m', remedy: 'Retry' },
  },
  PodSandboxFailed: {
    meaning: "A Pod's sandbox or network cannot be set up.",
    advice: "Have the Node's runtime and network plugin looked at.",
    stall: { after: '5m', remedy: 'Retry' },
  },
  PodUnschedulable: {
    meaning: "No Node fits a Pod. The message has the scheduler's words.",
    advice: "Free or add a Node that fits, or change the Pod's requests, selector or tolerations.",
    stall: { after: '30m', remedy: 'Suspend' },
  },
  CrashLoop: {
    meaning: 'A container keeps failing. The message has its last exit code.',
    advice: 'Read the log of its last run.',
    stall: { after: '15m', remedy: 'Fail' },
  },
  PodSchedulingGated: {
    meaning: 'A Pod is held by a scheduling gate.',
    advice: 'See that the controller which owns the gate is running.',
    stall: { after: '1h', remedy: 'Suspend' },
  },
  PodNotScheduled: {
    meaning: 'No scheduler has tried to schedule a Pod.',
    advice: 'See that the scheduler which the Pod names is running.',
    stall: { after: '30m', remedy: 'Suspend' },
  },
  PodStarting: {
    meaning: 'A Pod has a Node, and waits for a pull or an init container.',
    advice: "Wait. If this lasts, read the Pod's Events.",
    command: { verb: 'describe', about: 'Pod' },
    stall: { after: '30m', remedy: 'Retry' },
  },
  PodNotReady: {
    meaning:
      'A Pod runs, but it or a container is not ready or has failed. The message has the cause, if the kubelet gives one.',
    advice: 'Read its log, and check its readiness probe.',
    stall: { after: '30m', remedy: 'Retry' },
  },
  PodAwaitsQuota: {
    meaning:
      'An elastic job has grown, and its new Pods are gated until its queue has quota for them.',
    advice: 'Wait for quota to come free, or have it raised. The job runs on meanwhile.',
    stall: false,
  },
} as const satisfies Reasons;
