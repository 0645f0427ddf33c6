import { errorIf, isDnsSubdomain, schemaErrors } from '@headway-k8s/core';
import type { Container, FieldError, Labels, OperatorSettings } from '@headway-k8s/core';
import Type from 'typebox';
import { flagReader } from '../flags.js';
import { BATCH_SCHEDULERS, type BatchScheduler } from '../scheduling/schedulers.js';
import type { Variable } from './spec.js';

/** Those that may be set either way, with their defaults. */
const GATES = {
  RayJobDeletionPolicy: true,
  RayMultiHostIndexing: true,
  RayServiceIncrementalUpgrade: true,
  RayCronJob: true,
  SidecarSubmitterRestart: false,
  RayClusterNetworkPolicy: false,
  GCSFaultToleranceEmbeddedStorage: false,
};

/** Those that may only be set as they are here. */
const FIXED_GATES = new Map([
  ['RayClusterStatusConditions', true],
  ['RayClusterMTLS', false],
  ['RayClusterHistoryServer', false],
  ['KubernetesWAS', false],
  ['NodeLabelDelivery', false],
  ['RayNodeEventForwarder', false],
  ['GCSFaultToleranceActivePassiveHead', false],
]);

// prettier-ignore
const SWITCHES = {
  loginShell: ['enable-login-shell', false, "run Ray's commands in a login shell"],
  waitForHead: ['enable-init-container-injection', true, 'have workers wait for the head in an init container'],
  probes: ['enable-probes-injection', true, 'give Ray containers the probes that they lack'],
  redisCleanup: ['enable-gcs-ft-redis-cleanup', true, "remove a deleted cluster's keys from Redis"],
  deleteSurplus: ['enable-random-pod-delete', false, 'delete surplus workers that the autoscaler has not named'],
  headClusterIp: ['enable-ray-head-cluster-ip-service', false, 'give the head Service a cluster IP'],
  fixedHeadName: ['enable-deterministic-head-pod-name', false, 'name the head Pod <cluster>-head'],
  tokenAuth: ['enable-token-auth', true, 'serve authOptions with a shared token, which takes rights over Secrets'],
  autoscaler: ['enable-autoscaler', true, 'serve enableInTreeAutoscaling, which takes rights over Roles'],
  webhooks: ['enable-webhooks', false, 'refuse invalid objects before they are stored'],
  metrics: ['enable-metrics', true, 'serve the kuberay_ metrics'],
} as const;

export interface ClusterSettings extends Readonly<Record<keyof typeof SWITCHES, boolean>> {
  readonly clusterDomain: string;
  readonly gates: Readonly<typeof GATES>;
  readonly scheduler: BatchScheduler | undefined;
  readonly sidecars: Readonly<Record<'head' | 'worker', readonly Container[]>>;
  readonly defaultVariables: readonly Variable[];
  readonly defaultLabels: Labels;
  readonly defaultAnnotations: Labels;
}

const SCHEDULER_NAMES = [...BATCH_SCHEDULERS.keys()].join(', ');

// prettier-ignore
export const CLUSTER_FLAGS = [
  { name: 'cluster-domain', takes: 'domain', help: "ends the head's address; default: cluster.local" },
  { name: 'batch-scheduler', takes: 'name', help: `one of ${SCHEDULER_NAMES}; default: none` },
  { name: 'enable-batch-scheduler', takes: 'true|false', help: 'the same as --batch-scheduler=volcano' },
  ...Object.values(SWITCHES).map(([name, on, help]) => ({ name, takes: 'true|false', help, default: String(on) })),
];

export const CLUSTER_VARIABLES: Readonly<Record<string, string>> = Object.fromEntries(
  ['cluster-domain', ...Object.values(SWITCHES).map(([name]) => name)].map((flag) => [
    flag.replaceAll('-', '_').toUpperCase(),
    flag,
  ]),
);

const named = Type.Array(Type.Object({ name: Type.String() }));
const texts = Type.Record(Type.String(), Type.String());
const fileShape = Type.Partial(
  Type.Object({
    batchScheduler: Type.String(),
    enableBatchScheduler: Type.Boolean(),
    enableMetrics: Type.Boolean(),
    headSidecarContainers: named,
    workerSidecarContainers: named,
    defaultContainerEnvs: named,
    defaultPodLabels: texts,
    defaultPodAnnotations: texts,
  }),
);

/** The fields of the Configuration file that `clusterSettingsOf` reads. It passes over the rest. */
export const CLUSTER_FIELDS = Object.keys(fileShape.properties);

function gateErrors(gates: OperatorSettings['featureGates']): FieldError[] {
  return Object.entries(gates).flatMap(([gate, on]) =>
    errorIf(
      !Object.hasOwn(GATES, gate) && FIXED_GATES.get(gate) !== on,
      '--feature-gates',
      FIXED_GATES.has(gate)
        ? `${gate}=${String(on)} is not supported`
        : `${gate} is not a gate of this operator`,
    ),
  );
}

export function clusterSettingsOf({
  flags,
  fields,
  featureGates,
}: OperatorSettings): ClusterSettings | { readonly errors: FieldError[] } {
  const errors = [...schemaErrors(fileShape, fields), ...gateErrors(featureGates)];
  if (errors.length > 0) return { errors };
  const file = fields as Type.Static<typeof fileShape>;

  const { valueOf, isOn } = flagReader(flags, errors);
  const switches = Object.fromEntries(
    Object.entries(SWITCHES).map(([key, [flag, on]]) => [
      key,
      isOn(flag, key === 'metrics' ? (file.enableMetrics ?? on) : on),
    ]),
  ) as Record<keyof typeof SWITCHES, boolean>;
  const clusterDomain = valueOf('cluster-domain') ?? 'cluster.local';
  const chosen = valueOf('batch-scheduler') ?? file.batchScheduler ?? '';
  const isVolcano = isOn('enable-batch-scheduler', file.enableBatchScheduler ?? false);
  const scheduler = BATCH_SCHEDULERS.get(isVolcano ? 'volcano' : chosen);
  errors.push(
    ...errorIf(
      !isDnsSubdomain(clusterDomain.replace(/\.$/, '')),
      '--cluster-domain',
      'is not a domain',
    ),
    ...errorIf(chosen && isVolcano, '--enable-batch-scheduler', 'cannot go with --batch-scheduler'),
    ...errorIf(chosen && !scheduler, '--batch-scheduler', `must be one of ${SCHEDULER_NAMES}`),
  );
  if (errors.length > 0) return { errors };

  return {
    ...switches,
    clusterDomain,
    scheduler,
    gates: { ...GATES, ...featureGates },
    sidecars: {
      head: file.headSidecarContainers ?? [],
      worker: file.workerSidecarContainers ?? [],
    },
    defaultVariables: file.defaultContainerEnvs ?? [],
    defaultLabels: file.defaultPodLabels ?? {},
    defaultAnnotations: file.defaultPodAnnotations ?? {},
  };
}
