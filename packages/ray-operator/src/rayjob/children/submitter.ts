import { RayLabel, type RayCluster, type RayClusterSpec, type RayJobSpec } from '@headway-k8s/api';
import { controllerReference, create, DEFAULT_CONTAINER, draftOf, Job } from '@headway-k8s/core';
import type { Container, PodSpec, PodTemplateSpec, Write } from '@headway-k8s/core';
import { DEFAULT_SUBMITTER, restrictedSecurityContext, type EnvVar } from '@headway-k8s/jobs';
import { CREATOR, type NamedCluster } from '../../cluster-spec/names.js';
import { PORTS } from '../../cluster-spec/ports.js';
import { podSpecOf, rayContainerOf, readSpec } from '../../cluster-spec/spec.js';
import { eventOptions, originOf } from '../../common/children.js';
import { authEnvironment } from '../../raycluster/auxiliary/auth.js';
import { defaultAuthMode } from '../../raycluster/template/auth-mode.js';
import { joinJobGang } from '../../scheduling/job-gang.js';
import type { Attempt } from '../attempt/attempt.js';
import { SUBMISSION_ID_VARIABLE, SUBMITTER_RETRIES } from '../attempt/submitter.js';
import { requestOf } from '../spec/request.js';
import { escapeForKubelet, submitterScript, type SubmitterOptions } from './submitter-script.js';

/**
 * The head's Ray container, if the spec is readable. Neither a spec beside `clusterSelector` nor a
 * selected cluster's has been validated.
 */
function headContainerOf(cluster: RayClusterSpec | undefined): Container | undefined {
  const { spec } = readSpec(cluster);
  return spec && rayContainerOf(spec.headGroupSpec);
}

function defaultContainer(cluster: RayClusterSpec | undefined): Container {
  return {
    ...DEFAULT_SUBMITTER,
    image: headContainerOf(cluster)?.image,
    securityContext: restrictedSecurityContext(headContainerOf(cluster)),
  };
}

function submitterTemplate(
  { submitterPodTemplate }: RayJobSpec,
  cluster: RayClusterSpec | undefined,
): PodTemplateSpec {
  if (submitterPodTemplate) return submitterPodTemplate;
  const head = readSpec(cluster).spec?.headGroupSpec;
  const securityContext = restrictedSecurityContext(head && podSpecOf(head));
  const containers = [defaultContainer(cluster)];
  return { spec: { restartPolicy: 'Never', securityContext, containers } };
}

/** What the submitter asks for, whether it is a Pod or a sidecar. */
export function submitterSpecOf({ spec, mode }: Attempt): PodSpec | undefined {
  const hasOne = mode === 'K8sJobMode' || mode === 'SidecarMode';
  return hasOne ? submitterTemplate(spec, spec.rayClusterSpec).spec : undefined;
}

export function hasOwnCommand({ submitterPodTemplate }: RayJobSpec): boolean {
  return Boolean(submitterPodTemplate?.spec?.containers[0]?.command?.length);
}

function configure(
  container: Container,
  { settings, childNames }: Attempt,
  cluster: NamedCluster,
  submission: SubmitterOptions,
  address: string,
): Container {
  const { env = [], command = [] } = container;
  const isUnset = ({ name }: EnvVar) => !env.some((own) => own.name === name);
  const auth = authEnvironment({ ...cluster, childNames }).filter(isUnset);
  const shell = ['/bin/bash', settings.cluster.loginShell ? '-cel' : '-ce', '--'];
  const configured = draftOf<Container>({
    ...container,
    ...(command.length > 0 ? {} : { command: shell, args: [submitterScript(submission)] }),
    env: [
      ...env,
      ...[{ name: 'PYTHONUNBUFFERED', value: '1' }].filter(isUnset),
      { name: 'RAY_DASHBOARD_ADDRESS', value: address },
      { name: SUBMISSION_ID_VARIABLE, value: escapeForKubelet(submission.id) },
      ...auth,
    ],
  });
  defaultAuthMode(cluster, configured);
  return configured;
}

export function sidecarOf(attempt: Attempt, cluster: NamedCluster): Container {
  const { spec, jobId: id, settings } = attempt;
  const port = headContainerOf(cluster.spec)?.ports?.find(({ name }) => name === 'dashboard');
  const submission = {
    dashboard: `127.0.0.1:${port?.containerPort ?? PORTS.dashboard}`,
    id,
    request: requestOf(spec),
    mayRestart: settings.cluster.gates.SidecarSubmitterRestart,
  };
  return {
    ...configure(defaultContainer(cluster.spec), attempt, cluster, submission, ''),
    restartPolicy: settings.cluster.gates.SidecarSubmitterRestart ? 'OnFailure' : undefined,
  };
}

export function createSubmitter(attempt: Attempt, cluster: RayCluster, dashboard: string): Write {
  const { job, spec, jobId: id, settings, wasReported } = attempt;
  const { name, namespace } = job.metadata;
  const labels = { ...originOf(job), [RayLabel.createdBy]: CREATOR };
  const request = wasReported ? undefined : requestOf(spec);
  const submission = { dashboard, id, request, mayRestart: true };

  const template = draftOf(submitterTemplate(spec, cluster.spec));
  template.metadata = { ...template.metadata, labels: { ...template.metadata?.labels, ...labels } };
  const [first] = template.spec?.containers ?? [];
  if (first) {
    Object.assign(first, configure(first, attempt, cluster, submission, dashboard));
    template.metadata.annotations = {
      [DEFAULT_CONTAINER]: first.name,
      ...template.metadata.annotations,
    };
  }
  joinJobGang(job, template, settings.cluster);

  return create(
    Job,
    {
      metadata: { name, namespace, labels, ownerReferences: [controllerReference(job)] },
      spec: { backoffLimit: spec.submitterConfig?.backoffLimit ?? SUBMITTER_RETRIES, template },
    },
    eventOptions('Create', 'RayJobSubmitter', `Created the submitter, Job ${name}.`),
  );
}
