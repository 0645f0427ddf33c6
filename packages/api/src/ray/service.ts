import type { Manifest, Service } from '@headway-k8s/core';
import {
  conditions,
  embedded,
  flag,
  int32,
  int64,
  mapOf,
  object,
  opaque,
  optional,
  text,
  time,
} from '../schema/fields.js';
import { defineResource, WAIT_COLUMN, type ObjectOf } from '../schema/resource.js';
import { managedBy, rayClusterSpec, rayClusterStatus } from './cluster.js';

const clusterUpgradeOptions = object('The steps of NewClusterWithIncrementalUpgrade.', {
  maxSurgePercent: optional(
    int32("How far the two clusters' capacities may add up to more than 100.", { default: 100 }),
  ),
  stepSizePercent: int32('The share of the traffic that moves in one step.'),
  intervalSeconds: int32('The time between two steps.'),
  gatewayClassName: optional(text('The class of the Gateway that is made for the service.')),
  gatewayRef: optional(opaque<object>('An existing Gateway to use instead. Not supported.')),
});

const upgradeStrategy = object('What an edit to rayClusterConfig does.', {
  type: optional(
    text('NewCluster, which is the default, NewClusterWithIncrementalUpgrade or None.'),
  ),
  clusterUpgradeOptions: optional(clusterUpgradeOptions),
});

const rayServiceSpec = object('The applications to serve, and the cluster to serve them on.', {
  serveConfigV2: optional(text("Ray Serve's config, as YAML. An edit is applied in place.")),
  rayClusterConfig: rayClusterSpec,
  upgradeStrategy: optional(upgradeStrategy),
  rayClusterDeletionDelaySeconds: optional(
    int32('How long a cluster is kept once it is replaced. By default, 60.', { minimum: 0 }),
  ),
  serveService: optional(
    embedded<Partial<Manifest<Service>>>('V1Service', 'A template for the serve Service.'),
  ),
  excludeHeadPodFromServeSvc: optional(flag('Send requests to the workers only.')),
  suspend: optional(flag('Delete the clusters and the Services. Resuming starts afresh.')),
  managedBy: optional(managedBy),
  serviceUnhealthySecondThreshold: optional(int32('Deprecated. It has no effect.')),
  deploymentUnhealthySecondThreshold: optional(int32('Deprecated. It has no effect.')),
});

const reported = {
  status: optional(text("Ray's word for its state.")),
  message: optional(text("Ray's explanation.")),
};

const application = object('One application.', {
  ...reported,
  serveDeploymentStatuses: optional(
    mapOf('Its deployments, by name.', object('One deployment.', reported)),
  ),
});

const clusterStatus = (description: string) =>
  object(description, {
    rayClusterName: optional(text("The cluster's name.")),
    rayClusterStatus: optional(rayClusterStatus),
    applicationStatuses: optional(mapOf('Its Serve applications, by name.', application)),
    targetCapacity: optional(int32('The percentage of its Serve replicas that it should run.')),
    trafficRoutedPercent: optional(int32("Its weight in the service's HTTPRoute.")),
    lastTrafficMigratedTime: optional(time('When that weight last changed.')),
  });

const rayServiceStatus = object('Where the service stands.', {
  conditions: optional(conditions('Readiness, upgrade, rollback and suspension.')),
  serviceStatus: optional(text('Running, while it has an endpoint.')),
  numServeEndpoints: optional(int32('Ready Pods that take requests.')),
  activeServiceStatus: optional(clusterStatus('The cluster that serves.')),
  pendingServiceStatus: optional(clusterStatus('The cluster that is to take over.')),
  lastUpdateTime: optional(time('When this status was written.')),
  observedGeneration: optional(int64('The generation that this describes.')),
});

const schema = object('Ray Serve applications, on a cluster that is replaced without downtime.', {
  spec: optional(rayServiceSpec),
  status: optional(rayServiceStatus),
});

export type RayService = ObjectOf<typeof schema>;
export type RayServiceSpec = NonNullable<RayService['spec']>;
export type RayServiceStatuses = NonNullable<RayService['status']>;
/** The status of one of a service's two clusters. */
export type RayServiceStatus = NonNullable<RayServiceStatuses['activeServiceStatus']>;

export const RayService = defineResource({
  group: 'ray.io',
  version: 'v1',
  kind: 'RayService',
  plural: 'rayservices',
  namespaced: true,
  categories: ['all'],
  schema,
  columns: [
    { name: 'service status', type: 'string', jsonPath: '.status.serviceStatus' },
    { name: 'num serve endpoints', type: 'string', jsonPath: '.status.numServeEndpoints' },
    WAIT_COLUMN,
  ],
});
