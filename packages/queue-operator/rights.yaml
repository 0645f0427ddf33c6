# Why this operator has each of its own rights, by resource, for deploy/RIGHTS.md.
# `kinds` stands for those that it decides on.
kinds: Suspends and starts jobs, keeps a Workload for each, keeps their failures by Node, and writes waits and finalizers
kinds/status: Records admissions and the queues' usage, resets a stopped job's start time, fails a stalled Job, and marks a Node's history as suspect
customresourcedefinitions: Notices a CRD that is installed or removed later, and sets the conversion webhook of the Workload, ClusterQueue and LocalQueue CRDs
nodes: Detects that a Pod's Node is lost, and counts the room on Nodes for flavors with a Topology. Reads what monitors report of a Node, and taints a suspect one
pods: Counts what all Pods take of Nodes, once a job is to be placed by topology. Compares a job's Pods with its grant, labels them, lifts their gates, deletes those of an evicted group, stops those that no controller will, and force-deletes Pods on a lost Node
namespaces: Matches a ClusterQueue's `namespaceSelector`, and reads stall annotations
limitranges: Counts a Pod's default requests
runtimeclasses: Counts a Pod's overhead, and matches its selector and tolerations to flavors
trainingruntimes: Counts a TrainJob's Pods
clustertrainingruntimes: Counts a TrainJob's Pods
configmaps: Sees that what a job's Pods need exists, before the job preempts others, reads a TrainJob's snapshot of its runtime, and learns the API server's client certificate for the visibility API
persistentvolumeclaims: Sees that what a job's Pods need exists, before the job preempts others
serviceaccounts: Sees that what a job's Pods need exists, before the job preempts others
secrets: Learns from a dry run whether a preemptor's Secret exists. The chart's ValidatingAdmissionPolicy refuses any real create
priorityclasses: A job's priority
workloadpriorityclasses: A job's priority
pods/status: Marks a gated job's Pod as stopped by the queue
statefulsets: Makes a Workload from the template
leaderworkersets: Makes a Workload for each group from the templates
rayclusters: Reads the size that Ray's autoscaler has set
apiservices: Sends the visibility API to whichever queue operator runs
provisioningrequestconfigs: Reads what to ask the cluster autoscaler for
provisioningrequests: Asks the cluster autoscaler for Nodes
podtemplates: Describes the Pods of a ProvisioningRequest
deviceclasses: Charges devices to quota
resourceclaimtemplates: Charges devices to quota
