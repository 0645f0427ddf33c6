/** The keys that a JobSet's Jobs and Pods carry, each as a label and as an annotation. */
export const JobSetLabel = {
  name: 'jobset.sigs.k8s.io/jobset-name',
  uid: 'jobset.sigs.k8s.io/jobset-uid',
  replicatedJobName: 'jobset.sigs.k8s.io/replicatedjob-name',
  replicatedJobReplicas: 'jobset.sigs.k8s.io/replicatedjob-replicas',
  jobIndex: 'jobset.sigs.k8s.io/job-index',
  globalReplicas: 'jobset.sigs.k8s.io/global-replicas',
  jobGlobalIndex: 'jobset.sigs.k8s.io/job-global-index',
  groupName: 'jobset.sigs.k8s.io/group-name',
  groupReplicas: 'jobset.sigs.k8s.io/group-replicas',
  jobGroupIndex: 'jobset.sigs.k8s.io/job-group-index',
  jobKey: 'jobset.sigs.k8s.io/job-key',
  restartAttempt: 'jobset.sigs.k8s.io/restart-attempt',
  jobRestartAttempt: 'jobset.sigs.k8s.io/job-restart-attempt',
  coordinator: 'jobset.sigs.k8s.io/coordinator',
} as const;

/** The `spec.managedBy` that means the same as none. */
export const JOBSET_CONTROLLER = 'jobset.sigs.k8s.io/jobset-controller';
