# Why this operator has each of its own rights, by resource, for deploy/RIGHTS.md.
# `kinds` stands for those that it decides on.
kinds: Runs these jobs, writes their waits, and deletes them after their TTL
jobs: A JobSet's children
jobs/status: Clears the start time of a suspended Job, without which its Pod template cannot change
pods: Reports why Pods are stuck, stops one and keeps its log, and deletes those that break exclusive placement
pods/status: Marks a Pod that breaks exclusive placement as disrupted, so that a `podFailurePolicy` can ignore its deletion
nodes: Detects that a Pod's Node is lost, and finds a leader's topology domain
services: The headless Service that gives a JobSet's Pods their names
persistentvolumeclaims: The claims of `volumeClaimPolicies`
