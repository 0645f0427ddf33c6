// A ClusterQueue's quota and use, for the users of a LocalQueue that leads to it. RBAC cannot give
// them the object itself, as it is in no namespace.
import { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { matchesSelector, metadataOf, Namespace, type AggregatedApi } from '@headway-k8s/core';
import { QUOTA_SUBRESOURCE } from '@headway-k8s/jobs';

export const clusterQueueSummary: AggregatedApi['subresources'][number] = {
  of: LocalQueue,
  name: QUOTA_SUBRESOURCE,
  kind: 'ClusterQueueSummary',
  get(request, view) {
    const name = view.spec(LocalQueue, request)?.clusterQueue;
    const { spec, status } = (name ? view.get(ClusterQueue, { name }) : undefined) ?? {};
    const namespace = view.get(metadataOf(Namespace), { name: request.namespace ?? '' });
    // A namespace's admin can point a LocalQueue at any ClusterQueue, and must learn nothing by it.
    const selector = spec?.namespaceSelector;
    if (!selector || !matchesSelector(selector, namespace?.metadata.labels)) return undefined;
    const { conditions, pendingWorkloads, admittedWorkloads, flavorsReservation } = status ?? {};
    return {
      metadata: { name },
      spec: { cohortName: spec.cohortName, resourceGroups: spec.resourceGroups },
      status: { conditions, pendingWorkloads, admittedWorkloads, flavorsReservation },
    };
  },
};
