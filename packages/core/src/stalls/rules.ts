// Which waits are stalls, and what is recommended for each. No other wait is ever acted on.

export const ACTIONS = ['Report', 'Fail', 'Suspend', 'Retry'] as const;
export type StallAction = (typeof ACTIONS)[number];
export type Remedy = Exclude<StallAction, 'Report'>;

/** Retry where another Node or another try may help; Suspend where a person can mend it in place. */
export const RECOMMENDED = {
  InvalidImageName: ['0s', 'Fail'],
  NoProgress: ['0s', 'Retry'],
  ImagePullFailed: ['5m', 'Retry'],
  PodSandboxFailed: ['5m', 'Retry'],
  VolumeMountFailed: ['10m', 'Retry'],
  NodeLost: ['10m', 'Retry'],
  PodStarting: ['30m', 'Retry'],
  PodNotReady: ['30m', 'Retry'],
  SubmitterNotRunning: ['30m', 'Retry'],
  JobNotSubmitted: ['30m', 'Retry'],
  FailedToSubmit: ['30m', 'Retry'],
  DashboardUnreachable: ['30m', 'Retry'],
  RayClusterNotReady: ['30m', 'Retry'],
  RayJobPending: ['1h', 'Retry'],

  CrashLoop: ['15m', 'Fail'],
  PodFailed: ['15m', 'Fail'],
  PodsKeepFailing: ['15m', 'Fail'],
  HeadPodLost: ['15m', 'Fail'],
  NoDashboardPort: ['15m', 'Fail'],
  AuthNotSupported: ['15m', 'Fail'],
  PodStuckTerminating: ['30m', 'Fail'],

  ContainerConfigError: ['10m', 'Suspend'],
  CreationRefused: ['15m', 'Suspend'],
  NameTaken: ['15m', 'Suspend'],
  SubdomainTaken: ['15m', 'Suspend'],
  CRDNotInstalled: ['15m', 'Suspend'],
  VersionNotServed: ['15m', 'Suspend'],
  ServiceAccountNotFound: ['15m', 'Suspend'],
  AutoscalerServiceAccountNotFound: ['15m', 'Suspend'],
  NoPods: ['30m', 'Suspend'],
  PodUnschedulable: ['30m', 'Suspend'],
  PodNotScheduled: ['30m', 'Suspend'],
  PodGroupPending: ['30m', 'Suspend'],
  PodSchedulingGated: ['1h', 'Suspend'],
  ClaimTerminating: ['1h', 'Suspend'],
  JobTerminating: ['1h', 'Suspend'],
  PodGroupTerminating: ['1h', 'Suspend'],
  RayClusterTerminating: ['1h', 'Suspend'],
  WaitingForJobId: ['1h', 'Suspend'],
  RayJobNotFound: ['1h', 'Suspend'],
} as const satisfies Record<string, readonly [timeout: string, Remedy]>;

export type RuleName = keyof typeof RECOMMENDED;

/** Each operator keeps upstream's own word for a child that the API server refuses. */
const REFUSED_CHILD = /^Failed(To)?Create|CreationFailed$/;

export function ruleNameOf(reason: string): RuleName | undefined {
  if (REFUSED_CHILD.test(reason)) return 'CreationRefused';
  return Object.hasOwn(RECOMMENDED, reason) ? (reason as RuleName) : undefined;
}

/** Whether a job that holds Pods or quota is stalled by a wait with this reason. */
export const isStallReason = (reason: string): boolean => ruleNameOf(reason) !== undefined;
