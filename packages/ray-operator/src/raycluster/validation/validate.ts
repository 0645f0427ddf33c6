import {
  RayAnnotation,
  type HeadGroupSpec,
  type RayCluster,
  type RayClusterSpec,
  type WorkerGroupSpec,
} from '@headway-k8s/api';
import {
  errorIf,
  isDnsLabel,
  isLabelKey,
  isLabelValue,
  parseQuantity,
  type FieldError,
  type Labels,
} from '@headway-k8s/core';
import { annotationField, sizeLimitErrors } from '@headway-k8s/jobs';
import { nameErrors } from '../../cluster-spec/names.js';
import { dashboardPortOf, servePortsOf } from '../../cluster-spec/ports.js';
import { desiredReplicas, podCount } from '../../cluster-spec/size.js';
import { isTrue, originKindOf, readSpec, type GroupSpec } from '../../cluster-spec/spec.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import { sharesToken } from '../auxiliary/auth.js';
import { storageErrors } from '../auxiliary/embedded-storage.js';
import { policyErrors } from '../auxiliary/network-policy.js';
import { headServiceOf } from '../auxiliary/services.js';
import { authErrors, autoscalerErrors, redisErrors, unsupportedErrors } from './options.js';

interface SpecContext {
  /** The path of the spec in its object, such as `spec.rayClusterSpec`. */
  readonly path: string;
  /** The annotations that the cluster has, or will have. */
  readonly annotations: Labels | undefined;
  /** The kind that makes the cluster, unless a person does. */
  readonly ownerKind?: 'RayJob' | 'RayService';
  readonly settings: ClusterSettings;
}

const MAX_NAME_LENGTH = 53;
const RESOURCE_PARAMS = ['num-cpus', 'num-gpus', 'memory', 'resources'];

function groupErrors(
  { rayStartParams = {}, resources = {}, labels = {} }: GroupSpec,
  path: string,
): FieldError[] {
  const hasResources = Object.keys(resources).length > 0;
  return [
    ...RESOURCE_PARAMS.flatMap((param) =>
      errorIf(
        hasResources && param in rayStartParams,
        `${path}.rayStartParams.${param}`,
        "cannot go with the group's resources; set one or the other",
      ),
    ),
    ...errorIf(
      'labels' in rayStartParams,
      `${path}.rayStartParams.labels`,
      "is not supported; use the group's labels",
    ),
    ...Object.entries(resources).flatMap(([name, quantity]) =>
      errorIf(
        (parseQuantity(quantity) ?? -1n) < 0n,
        `${path}.resources.${name}`,
        'must be a quantity, such as 2, 500m or 4Gi',
      ),
    ),
    ...Object.entries(labels).flatMap(([key, value]) =>
      errorIf(
        !isLabelKey(key) || !isLabelValue(value),
        `${path}.labels.${key}`,
        'is not a valid Kubernetes label',
      ),
    ),
  ];
}

/**
 * The head Service's name goes into command lines and URLs, which must lead to the head and nowhere
 * else.
 */
function serviceErrors({ headService, serviceType }: HeadGroupSpec, path: string): FieldError[] {
  const name = headService?.metadata?.name;
  const type = headService?.spec?.type;
  return [
    ...errorIf(
      name && !isDnsLabel(name),
      `${path}.headService.metadata.name`,
      'must be valid as the name of a Service',
    ),
    ...errorIf(
      (type || serviceType) === 'ExternalName',
      `${path}.${type ? 'headService.spec.type' : 'serviceType'}`,
      'cannot be ExternalName, which would not lead to the head',
    ),
  ];
}

function workerErrors(
  spec: RayClusterSpec,
  group: WorkerGroupSpec,
  path: string,
  { gates }: ClusterSettings,
): FieldError[] {
  const { groupName, minReplicas, maxReplicas, numOfHosts = 1, suspend } = group;
  const first = spec.workerGroupSpecs?.find((other) => other.groupName === groupName);
  return [
    ...groupErrors(group, path),
    ...errorIf(
      first !== group,
      `${path}.groupName`,
      `${groupName} is the name of an earlier group`,
    ),
    ...errorIf(
      !isLabelValue(groupName),
      `${path}.groupName`,
      'must be valid as the value of a label',
    ),
    ...Object.entries({ minReplicas, maxReplicas, numOfHosts }).flatMap(([field, count]) =>
      errorIf(count < 0, `${path}.${field}`, 'must not be negative'),
    ),
    ...errorIf(minReplicas > maxReplicas, `${path}.minReplicas`, 'must not exceed maxReplicas'),
    ...errorIf(
      suspend && !gates.RayJobDeletionPolicy,
      `${path}.suspend`,
      'needs the feature gate RayJobDeletionPolicy',
    ),
    ...errorIf(
      suspend && spec.enableInTreeAutoscaling,
      `${path}.suspend`,
      'cannot go with enableInTreeAutoscaling',
    ),
  ];
}

function limitErrors({ workerGroupSpecs = [] }: RayClusterSpec, path: string): FieldError[] {
  const workers = workerGroupSpecs.map((group) => ({
    count: podCount(group, desiredReplicas),
    content: () => [group.template, group.rayStartParams, group.labels, group.resources],
  }));
  return sizeLimitErrors(`${path}.workerGroupSpecs`, 'Pods', workers);
}

function clusterSpecErrors(
  written: RayClusterSpec | undefined,
  context: SpecContext,
): FieldError[] {
  const { path, annotations = {}, ownerKind, settings } = context;
  const { spec, errors } = readSpec(written, path);
  if (errors) return errors;
  return [
    ...unsupportedErrors(spec, path),
    ...limitErrors(spec, path),
    ...storageErrors(spec, path, settings),
    ...policyErrors(spec, path, settings),
    ...groupErrors(spec.headGroupSpec, `${path}.headGroupSpec`),
    ...serviceErrors(spec.headGroupSpec, `${path}.headGroupSpec`),
    ...(spec.workerGroupSpecs ?? []).flatMap((group, index) =>
      workerErrors(spec, group, `${path}.workerGroupSpecs[${index}]`, settings),
    ),
    ...errorIf(
      spec.enableInTreeAutoscaling && !settings.autoscaler,
      `${path}.enableInTreeAutoscaling`,
      'needs the operator to run with --enable-autoscaler',
    ),
    ...errorIf(
      sharesToken(spec) && !settings.tokenAuth,
      `${path}.authOptions.mode`,
      'token needs the operator to run with --enable-token-auth',
    ),
    ...autoscalerErrors(spec, path),
    ...redisErrors(spec, path, annotations),
    ...authErrors(spec, path, ownerKind),
    ...errorIf(
      ownerKind && spec.upgradeStrategy?.type,
      `${path}.upgradeStrategy.type`,
      `cannot be set for the cluster of a ${ownerKind ?? ''}`,
    ),
    ...errorIf(
      isTrue(annotations[RayAnnotation.serveService]) && servePortsOf(spec).length === 0,
      annotationField(RayAnnotation.serveService),
      "needs a port named serve, or serve-<something>, in the head's Ray container",
    ),
  ];
}

/** The errors of a RayJob's or a RayService's cluster, whose dashboard the operator must reach. */
export function ownedClusterErrors(
  written: RayClusterSpec | undefined,
  context: SpecContext,
): FieldError[] {
  const errors = clusterSpecErrors(written, context);
  if (errors.length > 0) return errors;
  const cluster = { metadata: { name: '' }, spec: readSpec(written).spec };
  return errorIf(
    !dashboardPortOf(headServiceOf(cluster, context.settings)),
    `${context.path}.headGroupSpec.template.spec.containers[0].ports`,
    'must have a port named dashboard, or be left out',
  );
}

export function metadataErrors(
  { metadata }: RayCluster,
  { scheduler }: ClusterSettings,
): FieldError[] {
  return [
    ...nameErrors(metadata, MAX_NAME_LENGTH),
    ...(scheduler?.labelErrors?.(metadata.labels ?? {}) ?? []),
  ];
}

export function specErrors(cluster: RayCluster, settings: ClusterSettings): FieldError[] {
  const { annotations } = cluster.metadata;
  return clusterSpecErrors(cluster.spec, {
    path: 'spec',
    annotations,
    ownerKind: originKindOf(cluster),
    settings,
  });
}
