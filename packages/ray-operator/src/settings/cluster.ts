import { errorIf, readFlags, readGates, schemaErrors, Takes } from '@headway-k8s/core';
import type { FieldError, Flags, FlagValues, Labels, OperatorSettings } from '@headway-k8s/core';
import { Shape, type EnvVar } from '@headway-k8s/jobs';
import Type from 'typebox';
import { BATCH_SCHEDULERS, type SchedulingSettings } from '../scheduling/schedulers.js';

export const GATES = {
  defaults: {
    RayJobDeletionPolicy: true,
    RayMultiHostIndexing: true,
    RayServiceIncrementalUpgrade: true,
    RayCronJob: true,
    SidecarSubmitterRestart: false,
    RayClusterNetworkPolicy: false,
    GCSFaultToleranceEmbeddedStorage: false,
  },
  alwaysOn: ['RayClusterStatusConditions'],
  alwaysOff: [
    'RayClusterMTLS',
    'RayClusterHistoryServer',
    'KubernetesWAS',
    'NodeLabelDelivery',
    'RayNodeEventForwarder',
    'GCSFaultToleranceActivePassiveHead',
  ],
};

/** KubeRay has an environment variable of the same name for each of these. */
const toggle = (name: string, isOn: boolean, help: string) => ({
  name,
  ...Takes.boolean,
  default: String(isOn),
  variable: name.replaceAll('-', '_').toUpperCase(),
  help,
});

const SCHEDULER_NAMES = [...BATCH_SCHEDULERS.keys()];

export const CLUSTER_FLAGS = {
  clusterDomain: {
    name: 'cluster-domain',
    ...Takes.domain,
    default: 'cluster.local',
    variable: 'CLUSTER_DOMAIN',
    help: "The cluster's DNS domain, which ends the head's address.",
  },
  schedulerName: {
    name: 'batch-scheduler',
    ...Takes.oneOf('name', SCHEDULER_NAMES),
    field: 'batchScheduler',
    help: `The gang scheduler: one of ${SCHEDULER_NAMES.join(', ')}.`,
  },
  usesVolcano: {
    name: 'enable-batch-scheduler',
    ...Takes.boolean,
    field: 'enableBatchScheduler',
    help: 'The same as `--batch-scheduler=volcano`.',
  },
  loginShell: toggle('enable-login-shell', false, "Run Ray's commands in a login shell."),
  waitForHead: toggle(
    'enable-init-container-injection',
    true,
    'Have workers wait for the head, in the init container `wait-gcs-ready`.',
  ),
  probes: toggle('enable-probes-injection', true, 'Give Ray containers the probes that they lack.'),
  redisCleanup: toggle(
    'enable-gcs-ft-redis-cleanup',
    true,
    "Remove a deleted cluster's keys from Redis.",
  ),
  deleteSurplus: toggle(
    'enable-random-pod-delete',
    false,
    'Delete surplus workers that the autoscaler has not named.',
  ),
  headClusterIp: toggle(
    'enable-ray-head-cluster-ip-service',
    false,
    'Give the head Service a cluster IP.',
  ),
  fixedHeadName: toggle(
    'enable-deterministic-head-pod-name',
    false,
    'Name the head Pod `<cluster>-head`.',
  ),
  zeroDowntime: toggle(
    'enable-zero-downtime',
    true,
    'Give a RayService with no `upgradeStrategy` the type `NewCluster`. If this is off, it has `None`.',
  ),
  tokenAuth: toggle(
    'enable-token-auth',
    true,
    'Serve `authOptions` with a shared token. If this is off, those options are refused, and the operator needs no rights over Secrets.',
  ),
  autoscaler: toggle(
    'enable-autoscaler',
    true,
    'Serve `enableInTreeAutoscaling`. If this is off, that field is refused, and the operator needs no rights over Roles.',
  ),
  webhooks: toggle(
    'enable-webhooks',
    false,
    'Refuse an invalid cluster, job or service, or [a misspelt field](check.md#misspelt-fields-at-kubectl-apply), before it is stored. The chart sets it.',
  ),
  metrics: {
    ...toggle(
      'enable-metrics',
      true,
      'Serve `kuberay_cluster_info`, `kuberay_cluster_condition_provisioned` and `kuberay_cluster_provisioned_duration_seconds`.',
    ),
    field: 'enableMetrics',
  },
} satisfies Flags;

export interface ClusterSettings
  extends
    SchedulingSettings,
    Omit<FlagValues<typeof CLUSTER_FLAGS>, 'schedulerName' | 'usesVolcano'> {
  readonly gates: Readonly<typeof GATES.defaults>;
  readonly defaultVariables: readonly EnvVar[];
  readonly defaultLabels: Labels;
  readonly defaultAnnotations: Labels;
}

const fileShape = Type.Partial(
  Type.Object({
    headSidecarContainers: Shape.namedList,
    workerSidecarContainers: Shape.namedList,
    defaultContainerEnvs: Shape.namedList,
    defaultPodLabels: Shape.textMap,
    defaultPodAnnotations: Shape.textMap,
  }),
);

/** The fields of the Configuration file that stand for no flag. */
export const CLUSTER_FIELDS = Object.keys(fileShape.properties);

export function clusterSettingsOf(
  given: OperatorSettings,
): ClusterSettings | { readonly errors: FieldError[] } {
  const errors = schemaErrors(fileShape, given.fields);
  const gates = readGates(GATES, given, errors);
  const { schedulerName, usesVolcano, ...flags } = readFlags(CLUSTER_FLAGS, given, errors);
  errors.push(
    ...errorIf(
      schedulerName && usesVolcano,
      '--enable-batch-scheduler',
      'cannot go with --batch-scheduler',
    ),
  );
  if (errors.length > 0) return { errors };

  const file = given.fields as Type.Static<typeof fileShape>;
  return {
    ...flags,
    gates,
    scheduler: BATCH_SCHEDULERS.get(usesVolcano ? 'volcano' : (schedulerName ?? '')),
    sidecars: {
      head: file.headSidecarContainers ?? [],
      worker: file.workerSidecarContainers ?? [],
    },
    defaultVariables: file.defaultContainerEnvs ?? [],
    defaultLabels: file.defaultPodLabels ?? {},
    defaultAnnotations: file.defaultPodAnnotations ?? {},
  };
}
