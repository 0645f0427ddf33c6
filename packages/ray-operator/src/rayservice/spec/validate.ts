import { RayManager, type RayService, type RayServiceSpec } from '@headway-k8s/api';
import {
  errorIf,
  isDns1035Label,
  widthErrors,
  withoutNulls,
  type FieldError,
} from '@headway-k8s/core';
import { annotationField, shapeErrors } from '@headway-k8s/jobs';
import { nameErrors } from '../../cluster-spec/names.js';
import { servePortsOf } from '../../cluster-spec/ports.js';
import { serviceShape } from '../../cluster-spec/spec.js';
import { ownedClusterErrors } from '../../raycluster/validation/validate.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import {
  INCREMENTAL,
  INITIALIZING_TIMEOUT,
  initializingTimeoutOf,
  UPGRADE_TYPES,
  upgradeTypeOf,
} from './options.js';
import { serveConfigErrors } from './serve-config.js';

const MAX_NAME_LENGTH = 47;
const CLUSTER = 'spec.rayClusterConfig';
const HEAD_PORTS = `${CLUSTER}.headGroupSpec.template.spec.containers[0].ports`;
const OPTIONS = 'spec.upgradeStrategy.clusterUpgradeOptions';

/** The API server keeps a null inside a template, where it means the same as leaving it out. */
export const readServiceSpec = (spec: RayServiceSpec) => withoutNulls(spec) as RayServiceSpec;

export function serviceMetadataErrors(
  service: RayService,
  { scheduler }: ClusterSettings,
): FieldError[] {
  const { metadata } = service;
  return [
    ...nameErrors(metadata, MAX_NAME_LENGTH),
    ...errorIf(
      metadata.annotations?.[INITIALIZING_TIMEOUT] && !initializingTimeoutOf(service),
      annotationField(INITIALIZING_TIMEOUT),
      'must be a duration such as 30m, or a number of seconds, above 0',
    ),
    ...(scheduler?.labelErrors?.(metadata.labels ?? {}) ?? []),
  ];
}

/** KubeRay allows a step or a surge of 0, with which no upgrade ever ends. */
function incrementalErrors(spec: RayServiceSpec, { gates }: ClusterSettings): FieldError[] {
  const needed = `is required by ${INCREMENTAL}`;
  const options = spec.upgradeStrategy?.clusterUpgradeOptions;
  if (!gates.RayServiceIncrementalUpgrade)
    return [
      {
        field: 'spec.upgradeStrategy.type',
        message: 'needs the feature gate RayServiceIncrementalUpgrade',
      },
    ];
  if (!options) return [{ field: OPTIONS, message: needed }];
  const {
    maxSurgePercent: surge = 100,
    stepSizePercent: step,
    intervalSeconds,
    gatewayClassName,
  } = options;
  return [
    ...errorIf(
      !spec.rayClusterConfig.enableInTreeAutoscaling,
      `${CLUSTER}.enableInTreeAutoscaling`,
      needed,
    ),
    ...errorIf(surge < 1 || surge > 100, `${OPTIONS}.maxSurgePercent`, 'must be from 1 to 100'),
    ...errorIf(
      step < 1 || step > surge,
      `${OPTIONS}.stepSizePercent`,
      'must be from 1 to maxSurgePercent',
    ),
    ...errorIf(intervalSeconds < 1, `${OPTIONS}.intervalSeconds`, 'must be above 0'),
    ...errorIf(!gatewayClassName, `${OPTIONS}.gatewayClassName`, needed),
  ];
}

function upgradeErrors(spec: RayServiceSpec, settings: ClusterSettings): FieldError[] {
  const type = upgradeTypeOf(spec, settings);
  return [
    ...errorIf(
      spec.upgradeStrategy?.clusterUpgradeOptions?.gatewayRef,
      `${OPTIONS}.gatewayRef`,
      'is not supported',
    ),
    ...errorIf(!type, 'spec.upgradeStrategy.type', `must be one of ${UPGRADE_TYPES.join(', ')}`),
    ...(type === INCREMENTAL ? incrementalErrors(spec, settings) : []),
  ];
}

function serveServiceErrors(
  { metadata }: RayService,
  { serveService = {} }: RayServiceSpec,
): FieldError[] {
  const path = 'spec.serveService';
  const errors = shapeErrors(serviceShape, serveService, path);
  if (errors.length > 0) return errors;
  const name = serveService.metadata?.name;
  return [
    ...errorIf(
      name && !isDns1035Label(name),
      `${path}.metadata.name`,
      'must be valid as the name of a Service',
    ),
    ...errorIf(
      name === `${metadata.name}-head-svc`,
      `${path}.metadata.name`,
      'is the name of the head Service',
    ),
    ...errorIf(
      serveService.spec?.type === 'ExternalName',
      `${path}.spec.type`,
      'cannot be ExternalName, which would not lead to the cluster',
    ),
  ];
}

/** What a service's cluster may not have, beyond what no cluster may. */
function clusterErrors({
  rayClusterConfig: cluster,
  serveService,
  upgradeStrategy,
}: RayServiceSpec): FieldError[] {
  const ports = servePortsOf(cluster);
  return [
    ...errorIf(
      cluster.headGroupSpec.headService?.metadata?.name,
      `${CLUSTER}.headGroupSpec.headService.metadata.name`,
      'cannot be set, as each cluster needs a head Service of its own',
    ),
    ...errorIf(
      cluster.managedBy === RayManager.multiKueue,
      `${CLUSTER}.managedBy`,
      'cannot leave the cluster to another controller; set spec.managedBy',
    ),
    ...(upgradeStrategy?.type === INCREMENTAL
      ? errorIf(
          !ports.some(({ name }) => name === 'serve'),
          HEAD_PORTS,
          'must have a port named serve, or be left out',
        )
      : errorIf(
          ports.length === 0 && !serveService?.spec?.ports?.length,
          HEAD_PORTS,
          'must have a port named serve or serve-<something>, unless spec.serveService has ports',
        )),
  ];
}

export function serviceSpecErrors(service: RayService, settings: ClusterSettings): FieldError[] {
  if (!service.spec) return [{ field: 'spec', message: 'is required' }];
  const tooWide = widthErrors(service.spec, 'spec');
  if (tooWide.length > 0) return tooWide;
  const spec = readServiceSpec(service.spec);
  const { annotations } = service.metadata;
  const context = { path: CLUSTER, annotations, ownerKind: 'RayService', settings } as const;
  const malformed = [
    ...ownedClusterErrors(spec.rayClusterConfig, context),
    ...serveServiceErrors(service, spec),
  ];
  return [
    ...(malformed.length > 0 ? malformed : clusterErrors(spec)),
    ...serveConfigErrors(spec.serveConfigV2),
    ...upgradeErrors(spec, settings),
  ];
}

/** The fields of a valid spec that have no effect, here as in KubeRay. */
export function ignoredFields(spec: RayServiceSpec): string[] {
  const generated = servePortsOf(spec.rayClusterConfig).map(({ name }) => name);
  const ports = generated.length > 0 ? (spec.serveService?.spec?.ports ?? []) : [];
  return [
    ...(['serviceUnhealthySecondThreshold', 'deploymentUnhealthySecondThreshold'] as const).filter(
      (field) => spec[field] !== undefined,
    ),
    ...ports.flatMap(({ name = '' }, at) =>
      generated.includes(name) ? [] : `serveService.spec.ports[${at}]`,
    ),
  ].map((field) => `spec.${field}`);
}
