import type { PeerName } from '../../e2e/peers/index.js';
import { ABSENT, PRESENT, type Allowance } from './allowance.js';

const changed = (row: string, at: string, theirs: RegExp, ours: RegExp) => ({
  row,
  at,
  theirs,
  ours,
});
const added = (row: string, at: string, ours = PRESENT) => changed(row, at, ABSENT, ours);
const lacking = (row: string, at: string, theirs: RegExp) => changed(row, at, theirs, ABSENT);

const RECORDS = "Headway's own records";
const WORDING = 'The words of a message';
const EMPTY = "Defaults and empty values in a job's spec";
const RESPELT = 'A quantity that is written as a number';
const TEMPLATES = 'Templates in our CRDs';
const VERSION = "The head's `ray.io/kuberay-version`, and its hash";
const SERVICE_VERSION = "A cluster's `ray.io/kuberay-version`, and its hash";
const DEFAULT_CONTAINER = "A Pod's `kubectl.kubernetes.io/default-container`";
const SCRIPTS = 'The scripts of `init-pytorch`, `kubexec.sh` and `discover_hosts.sh`';

const defaultContainer = [
  added(
    DEFAULT_CONTAINER,
    '{Job,Pod} *metadata.annotations.kubectl.kubernetes.io/default-container',
  ),
  added(
    DEFAULT_CONTAINER,
    '{Job,Pod} *metadata.annotations',
    /^\{"kubectl\.kubernetes\.io\/default-container":"[^"]+"\}$/,
  ),
];

const waitOn = (kinds: string, operator: string, row: string, reason: RegExp) =>
  added(row, `${kinds} metadata.annotations.waiting.headway.dev/{for,${operator}}`, reason);

export const ALLOWED: Record<PeerName, Allowance[]> = {
  jobset: [
    added(RECORDS, 'Job metadata.annotations.jobset.headway.dev/pod-settings'),
    added(RECORDS, 'JobSet metadata.annotations.jobset.headway.dev/succeeded'),
    waitOn(
      'JobSet',
      'jobset',
      'A quota, a policy or a taken name blocks a child; Pods cannot be created, scheduled, started or stopped; `dependsOn` is not met',
      /DependencyNotMet/,
    ),
    lacking(EMPTY, 'JobSet spec.*.{metadata,resources,status}', /^\{\}$/),
  ],

  training: [
    added(
      "An elastic PyTorchJob's store",
      'Pod spec.containers[*].env[TORCH_DISABLE_SHARE_RDZV_TCP_STORE]',
      /"value":"1"/,
    ),
    defaultContainer[0],
    added(RECORDS, '*Job metadata.annotations.training.headway.dev/record'),
    added(
      RECORDS,
      '{ConfigMap,Role,RoleBinding} metadata.annotations.training.headway.dev/content-hash',
    ),
    changed(WORDING, '*Job status.conditions[Running].message', / is running\.$/, / is running\.$/),
    changed(WORDING, '*Job status.conditions[Succeeded].message', /successfully/, /has succeeded/),
    added(TEMPLATES, 'XGBoostJob spec.*.template.{apiVersion,kind}'),
    changed(SCRIPTS, 'ConfigMap data.{kubexec,discover_hosts}.sh', /^#!\/bin\/sh/, /^#!\/bin\/sh/),
    changed(SCRIPTS, 'Pod spec.initContainers[init-pytorch].command[2]', /nslookup/, /nslookup/),
    added(SCRIPTS, 'Pod spec.initContainers[init-pytorch].command[{3,4,5}]'),
    waitOn('*Job', 'training', 'Pods run on after their job has ended', /PodsStillRunning/),
    added("The PyTorch master's Service", 'Service spec.publishNotReadyAddresses', /^true$/),
    added("The PyTorchJob's autoscaler", 'HorizontalPodAutoscaler fate', /^deleted$/),
    added("A succeeded MPIJob's workers", 'MPIJob status.replicaStatuses.Worker.succeeded'),
  ],

  mpi: [
    ...defaultContainer,
    added(RECORDS, 'ConfigMap metadata.annotations.training.headway.dev/content-hash'),
    added(RECORDS, 'Job metadata.annotations.training.headway.dev/made-before-workers'),
    changed(
      WORDING,
      'MPIJob status.conditions[{Created,Running,Succeeded}].message',
      /^MPIJob /,
      /^MPIJob /,
    ),
    added(EMPTY, 'MPIJob spec.*.command', /^null$/),
    lacking(
      "The launcher's Pod template",
      'Job spec.template.metadata.ownerReferences',
      /"MPIJob"/,
    ),
    lacking(
      '`activeDeadlineSeconds` and `ttlSecondsAfterFinished`',
      'Job spec.ttlSecondsAfterFinished',
      PRESENT,
    ),
    added("A succeeded MPIJob's workers", 'MPIJob status.replicaStatuses.Worker.succeeded'),
  ],

  trainer: [
    changed('The text of the snapshot', 'ConfigMap data.runtime', /^apiVersion: /, /^\{/),
    added(
      RECORDS,
      '{ConfigMap,Secret} metadata.labels',
      /^\{"training\.headway\.dev\/trainjob":"train"\}$/,
    ),
    added(RECORDS, 'JobSet metadata.annotations.training.headway.dev/applied'),
    lacking(EMPTY, 'JobSet spec.*.{metadata,resources,status}', /^\{\}$/),
    lacking('A resumed job', 'TrainJob status.conditions[Suspended]', /"Resumed"/),
  ],

  ray: [
    ...defaultContainer,
    added(
      RECORDS,
      'RayCluster metadata.annotations.ray.headway.dev/{stamp,serve-config,retired-at}',
    ),
    added(RECORDS, 'Service metadata.annotations.ray.headway.dev/applied'),
    changed(
      SERVICE_VERSION,
      'RayCluster metadata.annotations.ray.io/kuberay-version',
      /^v1\.7\.0$/,
      /^v1\.7\.0\+headway$/,
    ),
    changed(
      SERVICE_VERSION,
      'RayCluster metadata.annotations.ray.io/hash-without-replicas-and-workers-to-delete',
      /^\w{32}$/,
      /^\w{32}$/,
    ),
    changed(
      WORDING,
      'RayService status.conditions[{Ready,UpgradeInProgress}].message',
      PRESENT,
      PRESENT,
    ),
    lacking(
      'No cluster is pending',
      'RayService status.pendingServiceStatus.rayClusterStatus',
      /"desiredCPU":"0"/,
    ),
    lacking(
      EMPTY,
      'Ray{Cluster,Service} spec*.{head,serve}Service.spec.ports[*].protocol',
      /^TCP$/,
    ),
    changed(
      VERSION,
      'Pod metadata.annotations.ray.io/kuberay-version',
      /^v1\.7\.0$/,
      /^v1\.7\.0\+headway$/,
    ),
    changed(
      VERSION,
      'Pod metadata.annotations.ray.io/upgrade-strategy-recreate-hash',
      /^\w{32}$/,
      /^\w{32}$/,
    ),
    changed(
      WORDING,
      'Ray{Cluster,Job,Service} status.*conditions[RayClusterProvisioned].message',
      /^All /,
      /^All /,
    ),
    changed(WORDING, 'RayCluster status.conditions[HeadPodReady].message', /unready/, /unready/),
    lacking(
      EMPTY,
      'Ray{Cluster,Job,Service} spec.*.{metadata,resources,scaleStrategy,headService.spec}',
      /^\{\}$/,
    ),
    lacking(
      EMPTY,
      'Ray{Cluster,Job,Service} spec*.{head,serve}Service.status',
      /^\{"loadBalancer":\{\}\}$/,
    ),
    added(EMPTY, 'RayCluster spec.*.env[RAY_DASHBOARD_ADDRESS].value', /^$/),
    added(
      'A cluster without token auth',
      '{Job,Pod,RayCluster} spec.*.env[RAY_AUTH_MODE]',
      /"value":"disabled"/,
    ),
    changed(EMPTY, 'RayService spec.*.template.metadata', /^\{\}$/, /^null$/),
    added(EMPTY, 'RayJob spec.shutdownAfterJobFinishes', /^false$/),
    changed(
      'The resources of `wait-gcs-ready`',
      'Pod spec.initContainers[wait-gcs-ready].resources.*',
      /200m|256Mi/,
      /./,
    ),
    changed(
      'The script of `wait-gcs-ready`',
      'Pod spec.initContainers[wait-gcs-ready].args[0]',
      /ray health-check/,
      /ray health-check/,
    ),
    changed(
      "The submitter's script",
      '{Job,Pod,RayCluster} spec.*containers[ray-job-submitter].args[0]',
      /ray job submit/,
      /ray job submit/,
    ),
    changed(
      'The Redis cleanup Pod',
      '{Job,Pod} spec.*containers[*].args[0]',
      /cleanup_redis_storage/,
      /cleanup_redis_storage/,
    ),
    changed("The Redis cleanup's deadline", 'Job spec.activeDeadlineSeconds', /^300$/, /^2100$/),
    lacking(
      "The Redis cleanup Job's template",
      'Job spec.template.metadata.{generateName,namespace,ownerReferences}',
      /-head-$|^sample-|"RayCluster"/,
    ),
    waitOn(
      'RayCluster',
      'ray',
      'A sidecar submitter has exited, so the head is not ready',
      /PodNotReady/,
    ),
  ],

  queue: [
    added(RECORDS, '{*Job,JobSet,RayCluster} metadata.annotations.headway.dev/added-by-queue'),
    added(RECORDS, 'Workload metadata.annotations.headway.dev/made-by'),
    added(RECORDS, 'Workload metadata.annotations.headway.dev/job-generation'),
    added(RECORDS, '* *metadata.labels.headway.dev/queued-job-uid', /^<uid of /),
    waitOn(
      '{*Job,JobSet,RayCluster}',
      'queue',
      'A job has no LocalQueue, or no flavor suits it',
      /LocalQueueDoesNotExist|NoMatchingFlavor/,
    ),
    changed(WORDING, '{Cluster,Local}Queue status.conditions[Active].message', /^Can /, /admits/),
    changed(
      WORDING,
      'Workload status.conditions[{QuotaReserved,Admitted,PodsReady,Finished}].message',
      PRESENT,
      PRESENT,
    ),
    changed(
      WORDING,
      'refusal ',
      /onFlavors\[0\]: .*default-flavor/,
      /onFlavors\[0\]: default-flavor/,
    ),
    lacking(EMPTY, '{*Job,JobSet,RayCluster} spec.*.{metadata,scaleStrategy}', /^\{\}$/),
    lacking(EMPTY, 'ResourceFlavor spec', /^\{\}$/),
    added(EMPTY, 'Workload spec.podSets[*].template.metadata.labels', /^\{\}$/),
    added(EMPTY, 'RayJob spec.suspend', /^false$/),
    {
      ...changed(RESPELT, '* spec.*.{nominalQuota,requests.cpu,limits.cpu}', PRESENT, PRESENT),
      isSameAmount: true,
    },
    lacking(
      "A pod set's `topologyRequest`",
      'Workload spec.podSets[*].topologyRequest',
      /^\{("(podIndexLabel|subGroupCount|subGroupIndexLabel)":[^,]+,?)+\}$/,
    ),
    lacking('`PodsReady`', 'Workload status.conditions[PodsReady]', /"WaitForStart"/),
    lacking('No flavor suits a Workload', 'Workload status.resourceRequests', PRESENT),
  ],
};
