// The cluster and the Service that a RayJob owns.
import {
  RayAnnotation,
  RayCluster,
  RayLabel,
  type RayClusterSpec,
  type RayJob,
} from '@headway-k8s/api';
import {
  controllerReference,
  create,
  draftOf,
  isControlledBy,
  patch,
  remove,
  Service,
  type Write,
} from '@headway-k8s/core';
import { createOwned, eventOptions, inheritedAnnotations } from '../../common/children.js';
import { followHead } from '../../raycluster/auxiliary/services.js';
import { jobClusterAnnotations } from '../../scheduling/job-gang.js';
import type { Attempt } from '../attempt/attempt.js';
import { originOf } from '../spec/metadata.js';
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

const serviceName = ({ metadata }: RayJob) => `${metadata.name}-head-svc`;

/** Reconciles the RayJob's own head Service, whose name stays the same across attempts. */
export function reconcileJobService({ job, cluster, ownsCluster, head, view }: Attempt): Write[] {
  if (!cluster || !ownsCluster || !head.service) return [];
  const model = head.service;
  const name = { name: serviceName(job), namespace: job.metadata.namespace };
  if (model.metadata.name === name.name) return [];

  // Addresses and node ports are not copied, as the cluster's head Service already holds them.
  const { clusterIP, clusterIPs, loadBalancerIP, healthCheckNodePort, ...shared } =
    model.spec ?? {};
  const ports = shared.ports?.map(({ nodePort, ...port }) => port);
  const existing = view.get(Service, name);
  if (!existing || !isControlledBy(existing, job)) {
    const labels = {
      ...originOf(job),
      [RayLabel.nodeType]: 'head',
      [RayLabel.identifier]: `${job.metadata.name}-head`,
    };
    const { annotations } = model.metadata;
    const metadata = { ...name, labels, annotations, ownerReferences: [controllerReference(job)] };
    const spec = { ...shared, ports, clusterIP: clusterIP === 'None' ? clusterIP : undefined };
    return [create(Service, { metadata, spec }, { refusedAs: 'FailedToCreateService' })];
  }
  if (existing.spec?.selector?.[RayLabel.cluster] === cluster.metadata.name)
    return followHead(existing, head.pod);
  const repoint = (draft: { spec?: object }) =>
    Object.assign((draft.spec ??= {}), { selector: shared.selector, ports });
  return [patch(Service, existing, repoint, { refusedAs: 'FailedToUpdateService' })];
}
