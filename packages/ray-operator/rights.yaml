# Why this operator has each of its own rights, by resource, for docs/security.md.
# `kinds` stands for those that it decides on.
kinds: Runs them, writes their waits and finalizers, makes a RayJob's cluster and a RayCronJob's jobs, and cleans up
pods: A cluster's head and workers
pods/resize: Never used. The autoscaler's Role has it, and Kubernetes lets it grant only what it holds
services: The head's Services
services/proxy: Reaches dashboards through the API server
jobs: A RayJob's submitter, and the cleanup of Redis
ingresses: '`enableIngress`'
networkpolicies: A cluster's network isolation
persistentvolumeclaims: The head's embedded storage. Some clusters ask for `delete` before a claim's owner may change
secrets: Makes a cluster's token, and reads it to call the dashboard
serviceaccounts: Says that one which a template names is missing, and makes the autoscaler's
roles: Lets the autoscaler scale clusters in its namespace
rolebindings: Lets the autoscaler scale clusters in its namespace
