// The cluster and the Service that a RayJob owns.
import { RayAnnotation, RayCluster, RayLabel, type RayClusterSpec } from '@headway-k8s/api';
import {
  controllerReference,
  create,
  draftOf,
  isControlledBy,
  isDeleting,
  patch,
  remove,
  Service,
  type Write,
} from '@headway-k8s/core';
import {
  createOwned,
  eventOptions,
  inheritedAnnotations,
  originOf,
} from '../../common/children.js';
import { followHead } from '../../raycluster/auxiliary/services.js';
import { ownerHeadService } from '../../raycluster/owner/head-service.js';
import { jobClusterAnnotations } from '../../scheduling/job-gang.js';
import type { Attempt } from '../attempt/attempt.js';
import { sidecarOf, submitterSpecOf } from './submitter.js';

export function createCluster(attempt: Attempt, template: RayClusterSpec): Write {
  const { job, clusterName: name, mode } = attempt;
  const { namespace, labels } = job.metadata;
  const isSidecar = mode === 'SidecarMode';
  const metadata = {
    name,
    namespace,
    labels: { ...labels, ...originOf(job), [RayLabel.submissionMode]: mode },
    annotations: {
      ...inheritedAnnotations(job),
      ...jobClusterAnnotations(job, submitterSpecOf(attempt), attempt.settings.cluster),
      ...(isSidecar ? { [RayAnnotation.noHeadRestart]: 'true' } : {}),
    },
  };
  const spec = draftOf(template);
  const head = spec.headGroupSpec.template.spec;
  if (isSidecar && head) {
    head.containers.push(draftOf(sidecarOf(attempt, { metadata, spec: template })));
    head.restartPolicy = 'Never';
  }
  return createOwned(job, RayCluster, { metadata, spec });
}

export function deleteCluster({ cluster, ownsCluster }: Attempt): Write[] {
  if (!cluster || !ownsCluster) return [];
  const message = `Deleted RayCluster ${cluster.metadata.name}.`;
  return [remove(RayCluster, cluster, eventOptions('Delete', 'RayCluster', message))];
}

/** A create whose reply was lost may be stored after the attempt that it was for has been cleared. */
export function deleteLateClusters({ job, clusterName, view }: Attempt): Write[] {
  return view
    .list(RayCluster, { namespace: job.metadata.namespace, labels: originOf(job) })
    .filter(
      (one) => isControlledBy(one, job) && one.metadata.name !== clusterName && !isDeleting(one),
    )
    .map((one) => {
      const message = `Deleted RayCluster ${one.metadata.name}, which is of an earlier attempt.`;
      return remove(RayCluster, one, eventOptions('Delete', 'RayCluster', message));
    });
}

export function suspendWorkers({ cluster, ownsCluster }: Attempt): Write[] {
  if (!cluster || !ownsCluster) return [];
  const suspend = patch(
    RayCluster,
    cluster,
    ({ spec }) => spec?.workerGroupSpecs?.forEach((group) => (group.suspend = true)),
    eventOptions('Update', 'RayCluster', `Suspended the workers of ${cluster.metadata.name}.`),
  );
  return [suspend];
}

export function reconcileJobService({ job, cluster, ownsCluster, head, view }: Attempt): Write[] {
  if (!cluster || !ownsCluster || !head.service) return [];
  const { metadata, spec } = ownerHeadService(job, head.service);
  if (head.service.metadata.name === metadata.name) return [];

  const existing = view.get(Service, metadata);
  if (!existing || !isControlledBy(existing, job)) {
    const owned = { ...metadata, ownerReferences: [controllerReference(job)] };
    return [create(Service, { metadata: owned, spec }, { refusedAs: 'FailedToCreateService' })];
  }
  if (existing.spec?.selector?.[RayLabel.cluster] === cluster.metadata.name)
    return followHead(existing, head.pod);
  const repoint = (draft: { spec?: object }) =>
    Object.assign((draft.spec ??= {}), { selector: spec.selector, ports: spec.ports });
  return [patch(Service, existing, repoint, { refusedAs: 'FailedToUpdateService' })];
}
