# Why any operator has each of these rights, unless its own rights.yaml says otherwise.
kinds/status: Writes the status of these objects
kinds/finalizers: Some clusters require it to set `blockOwnerDeletion` on a child
customresourcedefinitions: Notices a CRD that is installed or removed later
events: Writes Events, and reads the Warnings and pulls that say why a job's Pods are stuck
nodes: Detects that a Pod's Node is lost
namespaces: Reads a namespace's stall annotations
pods/log: Tells whether a job has fallen silent. No line is kept
workloads: Deactivates the Workload of a queued job that the stall policy suspends
leases: Elects a leader. A create cannot be limited to one name
lease pods: Stands by while upstream's operator has Pods
mutatingwebhookconfigurations: Writes its own entries and their `caBundle`
validatingwebhookconfigurations: Writes its own entries and their `caBundle`
own secrets: Keeps its webhooks' certificate. A create cannot be limited to one name
tokenreviews: Asks who is reading the metrics
subjectaccessreviews: Asks whether a Pod with upstream's labels has upstream's rights, and whether a caller may read the metrics
podgroups: Gives a job's Pods to the gang scheduler as one group
