# Why this operator has each of its own rights, by resource, for deploy/RIGHTS.md.
# `kinds` stands for those that it decides on.
kinds: Runs these objects, writes their waits and finalizers, makes the clusters of RayJobs and RayServices and a RayCronJob's jobs, and cleans up
pods: A cluster's head and workers
pods/resize: Never used by the operator. The autoscaler's Role has it, and RBAC lets the operator grant only rights that it holds
services: The head's Services and a RayService's, which a suspension deletes
services/proxy: Reaches dashboards through the API server
jobs: A RayJob's submitter, and the cleanup of Redis
gateways: A RayService's Gateway, for incremental upgrades
httproutes: Divides a RayService's traffic between its clusters, for incremental upgrades
ingresses: The head's Ingress, under `enableIngress`
networkpolicies: A cluster's network isolation
persistentvolumeclaims: The head's embedded storage. Some clusters ask for `delete` before a claim's owner may change
secrets: Makes a cluster's token, and reads it to call the dashboard
serviceaccounts: Reports a ServiceAccount that a template names but that is missing, and creates the autoscaler's
roles: Lets the autoscaler scale clusters in its namespace
rolebindings: Lets the autoscaler scale clusters in its namespace
