import { createHash } from 'node:crypto';
import { JobSetLabel } from '@headway-k8s/api';
import {
  controllerReference,
  draftOf,
  type Job,
  type Labels,
  type Manifest,
  type ObjectMeta,
} from '@headway-k8s/core';
import { storedCounts } from '@headway-k8s/jobs';
import { claimVolumes } from '../spec/claim-templates.js';
import { pinToLabelledNodes, placementAnnotations } from '../spec/exclusive-placement.js';
import { restartsOneJob } from '../spec/failure-rules.js';
import { coordinatorAddress, jobName, subdomainOf } from '../spec/names.js';
import { totalReplicas, type DefaultedReplicatedJob, type JobPosition } from '../spec/spec.js';
import type { JobSetContext } from '../state/context.js';
import { inheritedMetadata } from './create.js';
import { podSettingsAnnotation } from './pod-settings.js';

type JobManifestContext = Omit<JobSetContext, 'view'>;

function identity(
  { jobSet, spec, gates }: JobManifestContext,
  { replicated, index }: JobPosition,
): Labels {
  const { metadata, status } = jobSet;
  const all = spec.replicatedJobs;
  const earlier = all.slice(0, all.indexOf(replicated));
  const inGroup = ({ groupName }: DefaultedReplicatedJob) => groupName === replicated.groupName;
  const key = `${metadata.namespace ?? ''}/${jobName(metadata, replicated.name, index)}`;
  // A JobSet that began with the gate on goes on restarting single Jobs without it.
  const restartsAlone =
    gates.RestartJob || spec.failurePolicy?.rules?.some(({ action }) => restartsOneJob(action));
  const ownRestarts = storedCounts(jobSet, replicated.name).jobRestarts?.[index] ?? 0;
  const values = {
    [JobSetLabel.name]: metadata.name,
    [JobSetLabel.uid]: metadata.uid,
    [JobSetLabel.replicatedJobName]: replicated.name,
    [JobSetLabel.replicatedJobReplicas]: replicated.replicas,
    [JobSetLabel.jobIndex]: index,
    [JobSetLabel.globalReplicas]: totalReplicas(all),
    [JobSetLabel.jobGlobalIndex]: totalReplicas(earlier) + index,
    [JobSetLabel.groupName]: replicated.groupName,
    [JobSetLabel.groupReplicas]: totalReplicas(all.filter(inGroup)),
    [JobSetLabel.jobGroupIndex]: totalReplicas(earlier.filter(inGroup)) + index,
    [JobSetLabel.jobKey]: createHash('sha1').update(key).digest('hex'),
    [JobSetLabel.restartAttempt]: status?.restarts ?? 0,
    [JobSetLabel.jobRestartAttempt]: restartsAlone ? ownRestarts : undefined,
    [JobSetLabel.coordinator]: coordinatorAddress(metadata, spec),
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]],
    ),
  );
}

export function jobManifest(context: JobManifestContext, position: JobPosition): Manifest<Job> {
  const { jobSet, spec } = context;
  const { replicated, index } = position;
  const labels = identity(context, position);
  const annotations = { ...labels, ...placementAnnotations(jobSet.metadata, replicated) };
  const withIdentity = (metadata: ObjectMeta = {}) => ({
    labels: { ...metadata.labels, ...labels },
    annotations: { ...metadata.annotations, ...annotations },
  });

  const { metadata: own, spec: jobSpec, ...unknown } = draftOf(replicated.template);
  const pod = jobSpec.template;
  const metadata = {
    ...inheritedMetadata(own),
    ...withIdentity(own),
    name: jobName(jobSet.metadata, replicated.name, index),
    namespace: jobSet.metadata.namespace,
    ownerReferences: [controllerReference(jobSet)],
  };
  Object.assign(metadata.annotations, podSettingsAnnotation(replicated));
  pod.metadata = { ...pod.metadata, ...withIdentity(pod.metadata) };
  jobSpec.suspend = spec.suspend === true;
  // The TTL is set later, by `releaseTtl`, once the Job's result is stored on the JobSet.
  delete jobSpec.ttlSecondsAfterFinished;

  if (spec.network.enableDNSHostnames) pod.spec.subdomain = subdomainOf(jobSet.metadata, spec);
  const volumes = claimVolumes(jobSet.metadata, spec, replicated);
  if (volumes.length > 0) pod.spec.volumes = [...(pod.spec.volumes ?? []), ...volumes];
  pinToLabelledNodes(metadata, pod.spec);
  return { ...unknown, metadata, spec: jobSpec };
}
