apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
manageJobsWithoutQueueName: true
managedJobsNamespaceSelector:
  matchExpressions:
    - { key: example.com/unmanaged, operator: DoesNotExist }
integrations:
  frameworks: [batch/job, jobset.x-k8s.io/jobset]
  externalFrameworks: [Sweep.v1.example.com]
  labelKeysToCopy: [cost-center]
waitForPodsReady:
  timeout: 15s
  recoveryTimeout: 8s
  requeuingStrategy: { backoffBaseSeconds: 6, backoffLimitCount: 1 }
objectRetentionPolicies:
  workloads: { afterFinished: 5s, afterDeactivatedByKueue: 8s }
