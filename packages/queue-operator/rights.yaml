# Why this operator has each of its own rights, by resource, for docs/security.md.
# `kinds` stands for those that it decides on.
kinds: Suspends and starts jobs, keeps a Workload for each, and writes waits and finalizers
kinds/status: Records admissions and the queues' usage, resets a stopped job's start time, and fails a stalled Job
customresourcedefinitions: Notices a CRD that is installed or removed later, and sets the conversion webhook of the Workload, ClusterQueue and LocalQueue CRDs
pods: Compares a job's Pods with its grant, labels them, stops those that no controller will, and force-deletes Pods on a lost Node
namespaces: Matches a ClusterQueue's `namespaceSelector`, and reads stall annotations
limitranges: Counts a Pod's default requests
runtimeclasses: Counts a Pod's overhead
priorityclasses: A job's priority
workloadpriorityclasses: A job's priority
