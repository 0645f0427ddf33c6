import { TrainingLabel } from '@headway-k8s/api';
import { controllerReference, DEFAULT_CONTAINER, draftOf } from '@headway-k8s/core';
import type { Container, Labels, Manifest, Pod, Service } from '@headway-k8s/core';
import type { Replica, ReplicaGroup } from '../spec/job.js';
import type { ReplicaContext } from './context.js';

/** This variable is only a default. The others describe the job, and override a container's own. */
const UNBUFFERED = 'PYTHONUNBUFFERED';

type PodManifestContext = Pick<ReplicaContext, 'framework' | 'job' | 'settings'>;

export function groupLabels(
  { framework, job }: PodManifestContext,
  { type }: ReplicaGroup,
): Labels {
  return {
    [TrainingLabel.job]: job.name,
    [TrainingLabel.operator]: `${framework.kind.kind.toLowerCase()}-controller`,
    [TrainingLabel.type]: type.toLowerCase(),
  };
}

function identity(context: PodManifestContext, { group, index }: Replica) {
  const { framework, job } = context;
  const indexed: Labels = framework.unindexed?.includes(group.type)
    ? {}
    : { [TrainingLabel.index]: String(index) };
  return {
    name: job.nameOf(group.type, index),
    namespace: job.object.metadata.namespace,
    labels: { ...groupLabels(context, group), ...indexed },
    ownerReferences: [controllerReference(job.object)],
  };
}

/** The main container's ports, with the framework's own. */
function portsOf(
  { framework: { port } }: PodManifestContext,
  { main }: ReplicaGroup,
): NonNullable<Container['ports']> {
  const written = main?.ports ?? [];
  const lacksIt = port && !written.some(({ name }) => name === port.name);
  return lacksIt ? [...written, { name: port.name, containerPort: port.number }] : written;
}

export function podManifest(context: PodManifestContext, replica: Replica): Manifest<Pod> {
  const { framework, job, settings } = context;
  const { template, restartPolicy, type, main } = replica.group;
  const spec = draftOf(template.spec);
  const env = framework.env(job, replica, settings);
  for (const container of spec.containers) {
    const isMain = container.name === main?.name;
    if (isMain && framework.port) container.ports = draftOf(portsOf(context, replica.group));
    const added = env.filter(
      ({ name }) => name !== UNBUFFERED || !container.env?.some((own) => own.name === name),
    );
    if (added.length > 0 && (isMain || !framework.envForMainOnly))
      container.env = [...(container.env ?? []), ...draftOf(added)];
  }
  spec.restartPolicy = restartPolicy === 'ExitCode' ? 'Never' : restartPolicy;
  if (settings.gang && !spec.schedulerName) spec.schedulerName = settings.gang.name;
  framework.finishPod?.(spec, job, replica, settings);

  const own = identity(context, replica);
  const role: Labels = framework.isMaster(job, replica) ? { [TrainingLabel.role]: 'master' } : {};
  const gang = settings.gang?.membership(job.name, type.toLowerCase());
  const { labels, annotations, finalizers } = template.metadata ?? {};
  const metadata = {
    ...own,
    labels: { ...labels, ...gang?.labels, ...own.labels, ...role },
    annotations: {
      ...(main && { [DEFAULT_CONTAINER]: main.name }),
      ...annotations,
      ...gang?.annotations,
    },
    finalizers,
  };
  return { metadata, spec };
}

export function serviceManifest(context: PodManifestContext, replica: Replica): Manifest<Service> {
  const metadata = identity(context, replica);
  // A container may list a port twice or leave it unnamed. A Service with several ports may not.
  const distinct = new Map(
    portsOf(context, replica.group).map(({ name, containerPort: port, protocol }) => {
      const id = `${(protocol ?? 'TCP').toLowerCase()}-${port}`;
      return [id, { name: name ?? id, port, protocol }];
    }),
  );
  const publishNotReadyAddresses = context.framework.resolvesEarly?.includes(replica.group.type)
    ? true
    : undefined;
  return {
    metadata,
    spec: {
      clusterIP: 'None',
      selector: metadata.labels,
      ports: [...distinct.values()],
      publishNotReadyAddresses,
    },
  };
}
