# Why this operator has each of its own rights, by resource, for docs/security.md.
# `kinds` stands for those that it decides on.
kinds: Suspends and starts jobs, keeps a Workload for each, and writes waits and finalizers
kinds/status: Records admissions and the queues' usage, resets a stopped job's start time, and fails a stalled Job
customresourcedefinitions: Notices a CRD that is installed or removed later, and sets the conversion webhook of the Workload, ClusterQueue and LocalQueue CRDs
pods: Compares a job's Pods with its grant, labels them, stops those that no controller will, and force-deletes Pods on a lost Node
namespaces: Matches a ClusterQueue's `namespaceSelector`, and reads stall annotations
limitranges: Counts a Pod's default requests
runtimeclasses: Counts a Pod's overhead, and matches its selector and tolerations to flavors
trainingruntimes: Counts a TrainJob's Pods
clustertrainingruntimes: Counts a TrainJob's Pods
configmaps: Sees that what a job's Pods need exists, before the job preempts others, and reads a TrainJob's snapshot of its runtime
persistentvolumeclaims: Sees that what a job's Pods need exists, before the job preempts others
serviceaccounts: Sees that what a job's Pods need exists, before the job preempts others
secrets: Learns from a dry run whether a preemptor's Secret exists. The chart's ValidatingAdmissionPolicy refuses any real create
priorityclasses: A job's priority
workloadpriorityclasses: A job's priority
