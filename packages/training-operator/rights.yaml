# Why this operator has each of its own rights, by resource, for deploy/RIGHTS.md.
# `kinds` stands for those that it decides on.
kinds: Runs these jobs, writes their waits, and deletes them after their TTL
pods: A job's replicas, of which a stall action stops one and keeps its log
jobs: The launcher of a `v2beta1` MPIJob. Those of a TrainJob are only read
jobsets: Runs a TrainJob
trainingruntimes: What a TrainJob is made from
clustertrainingruntimes: What a TrainJob is made from
secrets: The key of a `v2beta1` MPIJob, or of a TrainJob that uses MPI or Flux. Only their metadata is read
services: The headless Services that give replicas their names
horizontalpodautoscalers: Scales an elastic PyTorchJob that has metrics
configmaps: Hostfiles, scripts, and each TrainJob's snapshot of its runtime
serviceaccounts: An MPI launcher's identity
roles: Lets an MPI launcher exec into its own job's workers
rolebindings: Lets an MPI launcher exec into its own job's workers
pods/exec: Never used by the operator. An MPI launcher's Role has it, and RBAC lets the operator grant only rights that it holds
priorityclasses: Orders a PodGroup's replicas
