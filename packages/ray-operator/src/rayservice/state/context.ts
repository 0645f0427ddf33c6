// What a pass knows of a RayService before it asks Ray.
import {
  QueueLabel,
  RayCluster,
  type RayClusterSpec,
  type RayService,
  type RayServiceSpec,
} from '@headway-k8s/api';
import { byName, isControlledBy, isDeleting, type View } from '@headway-k8s/core';
import { clusterNamesOf, valueAt } from '@headway-k8s/jobs';
import { originOf } from '../../common/children.js';
import type { ServiceSettings } from '../../settings/service.js';
import type { UpgradeType } from '../spec/options.js';
import { ServiceStatusDraft, type Role } from './status.js';

export interface ServiceContext extends Readonly<Record<Role, RayCluster | undefined>> {
  readonly service: RayService;
  readonly view: View;
  readonly settings: ServiceSettings;
  /** The next status. Writes follow the stored one, so that a change is stored before it is acted on. */
  readonly status: ServiceStatusDraft;
  /** All its clusters. `active` and `pending` are those that the stored status names, unless deleted. */
  readonly clusters: readonly RayCluster[];
  /** Whether a queue started it, and so holds quota for one cluster only. */
  readonly isQueued: boolean;
}

export interface ValidContext extends ServiceContext {
  readonly spec: RayServiceSpec;
  readonly upgradeType: UpgradeType;
}

const ELASTIC = 'kueue.x-k8s.io/elastic-job';

function clustersOf(service: RayService, view: View): RayCluster[] {
  const { namespace } = service.metadata;
  const found = [
    ...view.list(RayCluster, { namespace, labels: originOf(service) }),
    // One that has lost its labels is still the service's.
    ...clusterNamesOf(service).flatMap((name) => view.get(RayCluster, { namespace, name }) ?? []),
  ];
  return [...new Map(found.map((cluster) => [cluster.metadata.name, cluster])).values()]
    .filter((cluster) => isControlledBy(cluster, service))
    .sort(byName);
}

const wasAdmitted = (spec: RayClusterSpec | undefined) =>
  valueAt(spec, ['headGroupSpec', 'template', 'metadata', 'labels', QueueLabel.podSet]) !==
  undefined;

export function contextOf(
  service: RayService,
  view: View,
  settings: ServiceSettings,
): ServiceContext {
  const clusters = clustersOf(service, view);
  const named = (role: Role) =>
    clusters.find(
      (cluster) =>
        cluster.metadata.name === service.status?.[`${role}ServiceStatus`]?.rayClusterName &&
        !isDeleting(cluster),
    );
  const specs = [service.spec?.rayClusterConfig, ...clusters.map(({ spec }) => spec)];
  // Kueue admits each cluster of an elastic service by itself.
  const isQueued = specs.some(wasAdmitted) && service.metadata.annotations?.[ELASTIC] !== 'true';
  const status = new ServiceStatusDraft(service, view);
  return {
    service,
    view,
    settings,
    status,
    clusters,
    active: named('active'),
    pending: named('pending'),
    isQueued,
  };
}

/** Whether the service must do with one cluster at a time. */
export const hasOneCluster = ({ isQueued, upgradeType }: ValidContext) =>
  isQueued || upgradeType === 'None';
