version: 1
action: Recommended
maxRetries: 2
rateLimit: { actions: 5, per: 10m }
overrides: { maxTimeout: 12h, actions: [Report, Fail, Suspend, Retry] }
rules:
  InvalidImageName: { timeout: 0s }
  NoProgress: { timeout: 0s }
  ImagePullFailed: { timeout: 1h }
  PodSandboxFailed: { timeout: 5m }
  VolumeMountFailed: { timeout: 10m }
  NodeLost: { timeout: 10m }
  PodStarting: { timeout: 30m }
  PodNotReady: { timeout: 30m }
  SubmitterNotRunning: { timeout: 30m }
  JobNotSubmitted: { timeout: 30m }
  FailedToSubmit: { timeout: 30m }
  DashboardUnreachable: { timeout: 30m }
  RayClusterNotReady: { timeout: 30m }
  RayJobPending: { timeout: 1h }
  CrashLoop: { timeout: 15m }
  PodFailed: { timeout: 15m }
  PodsKeepFailing: { timeout: 15m }
  HeadPodLost: { timeout: 15m }
  NoDashboardPort: { timeout: 15m }
  AuthNotSupported: { timeout: 15m }
  PodStuckTerminating: { timeout: 30m }
  ContainerConfigError: { timeout: 10m }
  CreationRefused: { timeout: 15m }
  NameTaken: { timeout: 15m }
  SubdomainTaken: { timeout: 15m }
  CRDNotInstalled: { timeout: 15m }
  VersionNotServed: { timeout: 15m }
  ServiceAccountNotFound: { timeout: 15m }
  AutoscalerServiceAccountNotFound: { timeout: 15m }
  NoPods: { timeout: 30m }
  PodUnschedulable: { timeout: 30m }
  PodNotScheduled: { timeout: 30m }
  PodGroupPending: { timeout: 30m }
  PodSchedulingGated: { timeout: 1h }
  ClaimTerminating: { timeout: 1h }
  JobTerminating: { timeout: 1h }
  PodGroupTerminating: { timeout: 1h }
  RayClusterTerminating: { timeout: 1h }
  WaitingForJobId: { timeout: 1h }
  RayJobNotFound: { timeout: 1h }
