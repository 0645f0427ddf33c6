// Why each operator has each right, by resource. `kinds` stands for those that it decides on.
import type { OperatorName } from './operators.js';

type Reasons = Readonly<Record<string, string>>;

const GANG = "Gives a job's Pods to the gang scheduler as one group";

// prettier-ignore
export const SHARED_REASONS: Reasons = {
  'kinds/status': 'Reports their state',
  'kinds/finalizers': "Some clusters ask for it before a child may block its owner's deletion",
  customresourcedefinitions: 'Notices a CRD that is installed or removed later',
  events: "Writes Events, and reads the Warnings that say why a job's Pods are stuck",
  nodes: "Tells that a Pod's Node is lost",
  namespaces: "Reads a namespace's stall annotations",
  'pods/log': 'Reads the time of the last line, for jobs with a `progress-timeout`',
  workloads: 'Deactivates the Workload of a queued job that the stall policy suspends',
  leases: 'Elects a leader. A create cannot be limited to one name',
  'lease pods': "Stands by while upstream's operator has Pods",
  mutatingwebhookconfigurations: 'Writes its own entries and their `caBundle`',
  validatingwebhookconfigurations: 'Writes its own entries and their `caBundle`',
  'own secrets': "Keeps its webhooks' certificate. A create cannot be limited to one name",
  tokenreviews: 'Asks who is reading the metrics',
  subjectaccessreviews: "Asks whether a Pod with upstream's labels has upstream's rights, and whether a caller may read the metrics",
  podgroups: GANG,
};

// prettier-ignore
export const REASONS: Readonly<Record<OperatorName, Reasons>> = {
  jobset: {
    kinds: 'Runs them, writes their waits, and deletes them after their TTL',
    jobs: "A JobSet's children",
    'jobs/status': 'Clears the start time of a suspended Job, without which its Pod template cannot change',
    pods: 'Says why they are stuck, and deletes those that break exclusive placement',
    'pods/status': 'Marks such a Pod as disrupted, so that its Job does not count a failure',
    nodes: "Tells that a Pod's Node is lost, and finds a leader's topology domain",
    services: "The headless Service that gives a JobSet's Pods their names",
    persistentvolumeclaims: 'The claims of `volumeClaimPolicies`',
  },
  training: {
    kinds: 'Runs them, writes their waits, and deletes them after their TTL',
    pods: "A job's replicas",
    services: "Each replica's headless Service",
    horizontalpodautoscalers: 'Scales an elastic PyTorchJob that has metrics',
    configmaps: "An MPI launcher's hostfile and scripts",
    serviceaccounts: "An MPI launcher's identity",
    roles: "Lets an MPI launcher exec into its own job's workers",
    rolebindings: "Lets an MPI launcher exec into its own job's workers",
    'pods/exec': 'Never used. Kubernetes lets it grant only what it holds',
    priorityclasses: "Orders a PodGroup's replicas",
  },
  ray: {
    kinds: "Runs them, writes their waits and finalizers, makes a RayJob's cluster and a RayCronJob's jobs, and cleans up",
    pods: "A cluster's head and workers",
    'pods/resize': "Never used. The autoscaler's Role has it, and Kubernetes lets it grant only what it holds",
    services: "The head's Services",
    'services/proxy': 'Reaches dashboards through the API server',
    jobs: "A RayJob's submitter, and the cleanup of Redis",
    ingresses: '`enableIngress`',
    networkpolicies: "A cluster's network isolation",
    persistentvolumeclaims: "The head's embedded storage. Some clusters ask for `delete` before a claim's owner may change",
    secrets: "Makes a cluster's token, and reads it to call the dashboard",
    serviceaccounts: "Says that one which a template names is missing, and makes the autoscaler's",
    roles: "Lets the autoscaler scale clusters in its namespace",
    rolebindings: "Lets the autoscaler scale clusters in its namespace",
  },
  queue: {
    kinds: "Suspends and starts jobs, keeps a Workload for each, and writes waits and finalizers",
    'kinds/status': "Records admissions and the queues' usage, resets a stopped job's start time, and fails a stalled Job",
    customresourcedefinitions: 'Notices a CRD that is installed or removed later, and points the conversion of three of its own at itself',
    pods: "Frees an evicted job's quota only once its Pods have stopped, and forces those on a lost Node",
    namespaces: "Matches a ClusterQueue's `namespaceSelector`, and reads stall annotations",
    limitranges: "Counts a Pod's default requests",
    runtimeclasses: "Counts a Pod's overhead",
    priorityclasses: "A job's priority",
    workloadpriorityclasses: "A job's priority",
  },
};
