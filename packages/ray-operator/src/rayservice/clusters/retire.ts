// Deleting the clusters that a service no longer names.
import { RayCluster } from '@headway-k8s/api';
import {
  blocker,
  elapsed,
  isDeleting,
  patch,
  publishedWaits,
  remove,
  waiting,
} from '@headway-k8s/core';
import type { Outcome, Write } from '@headway-k8s/core';
import { clusterNamesOf } from '@headway-k8s/jobs';
import { eventOptions } from '../../common/children.js';
import type { ServiceContext } from '../state/context.js';

/** When a cluster was first seen to be replaced. It is stored, so that a restart keeps the timer. */
const RETIRED_AT = 'ray.headway.dev/retired-at';
const DEFAULT_DELAY_SECONDS = 60;

/** A cluster stays until its Pods have gone, so that one that is stuck shows as a wait. */
export function deleteCluster({ service }: ServiceContext, cluster: RayCluster): Write {
  return remove(RayCluster, cluster, {
    ...eventOptions('Delete', 'RayCluster', `Deleted RayCluster ${cluster.metadata.name}.`),
    propagation: isDeleting(service) ? 'Background' : 'Foreground',
    // It may have been orphaned since it was read.
    ifUnchanged: true,
  });
}

export function deletionWait(cluster: RayCluster): Outcome {
  const { name, finalizers = [] } = cluster.metadata;
  const [wait] = publishedWaits(cluster, { notes: false });
  const held = finalizers.length > 0 ? ` It has the finalizer ${finalizers.join(', ')}.` : '';
  const message = `RayCluster ${name} is still being deleted.${wait ? ` ${wait.message}` : held}`;
  return waiting('RayClusterTerminating', message, { blockers: [blocker(cluster)] });
}

/** The delay runs from when no requests are sent to a cluster any more. */
export function retireClusters(
  context: ServiceContext,
  routed: ReadonlySet<string>,
  { atOnce = false } = {},
): Write[] {
  const { service, clusters, view } = context;
  const seconds = atOnce
    ? 0
    : (service.spec?.rayClusterDeletionDelaySeconds ?? DEFAULT_DELAY_SECONDS);
  const kept = new Set([...clusterNamesOf(service), ...routed]);
  return clusters
    .filter((cluster) => !isDeleting(cluster) && !kept.has(cluster.metadata.name))
    .flatMap((cluster) => {
      const retiredAt = cluster.metadata.annotations?.[RETIRED_AT] ?? '';
      if (seconds > 0 && Number.isNaN(Date.parse(retiredAt))) {
        const now = new Date(view.now()).toISOString();
        return patch(
          RayCluster,
          cluster,
          ({ metadata }) => ((metadata.annotations ??= {})[RETIRED_AT] = now),
          {
            refusedAs: 'FailedToUpdateRayCluster',
          },
        );
      }
      return seconds <= 0 || elapsed(view, retiredAt, seconds)
        ? deleteCluster(context, cluster)
        : [];
    });
}
