// What the launcher needs to reach its workers: their names, the files that list them, and a key.
import { ConfigMap, create, hasLabel, isControlledBy, metadataOf } from '@headway-k8s/core';
import { Secret, Service, type Kind, type Use } from '@headway-k8s/core';
import { combineSteps, SERVICE_SELECTORS, type Step } from '@headway-k8s/jobs';
import { missing, metadataFor, reconcileObject } from '../replicas/app-objects.js';
import { mpiSelector } from './children.js';
import type { MpiJobContext } from './context.js';
import type { MpiJob } from './framework.js';
import { sshKeyPair } from './ssh-key.js';

/** The Services of the other kinds are watched by another label. */
const JobService: Kind<Service> = { ...Service, subset: 'of-apps' };
const SecretMetadata = metadataOf(Secret);

export const SSH_OBJECT_USES: readonly Use[] = [
  { ...SERVICE_SELECTORS, kind: JobService, watch: hasLabel('app'), verbs: ['create'] },
  { kind: metadataOf(ConfigMap), watch: hasLabel('app'), verbs: ['create', 'patch'] },
  { kind: SecretMetadata, watch: hasLabel('app'), verbs: ['create'] },
];

const PRIVATE_KEY = 'ssh-privatekey';
const PUBLIC_KEY = 'ssh-publickey';
/** Over 500 bits. */
const SEED_LENGTH = 100;

export const SSH_FILES = [
  { key: PRIVATE_KEY, path: 'id_rsa' },
  { key: PUBLIC_KEY, path: 'id_rsa.pub' },
  { key: PUBLIC_KEY, path: 'authorized_keys' },
];
export const CONFIG_FILES = [
  { key: 'hostfile', path: 'hostfile', mode: 0o444 },
  { key: 'discover_hosts.sh', path: 'discover_hosts.sh', mode: 0o555 },
];

export const configMapName = ({ name }: MpiJob) => `${name}-config`;
export const secretName = ({ name }: MpiJob) => `${name}-ssh`;

/** The hostfile lists every worker, and the script for elastic Horovod those that run. */
function configFiles({ job, settings: { clusterDomain }, children }: MpiJobContext) {
  const { mpiImplementation, slotsPerWorker = 1, runLauncherAsWorker } = job.spec;
  const domain = [job.name, job.object.metadata.namespace, 'svc', clusterDomain ?? []].flat();
  const hostsOf = (workers: readonly string[]) =>
    [...(runLauncherAsWorker ? [job.nameOf('Launcher')] : []), ...workers].map((name) =>
      [name, ...domain].join('.'),
    );
  const separator = mpiImplementation === 'OpenMPI' ? ' slots=' : ':';
  const workers = job.namesOf('Worker');
  const running = workers.filter((name) => children.workers.get(name)?.status?.phase === 'Running');
  const lines = (all: readonly string[]) => all.map((line) => `${line}\n`).join('');
  return {
    hostfile: lines(hostsOf(workers).map((host) => `${host}${separator}${slotsPerWorker}`)),
    'discover_hosts.sh': lines([
      '#!/bin/sh',
      ...hostsOf(running.sort()).map((one) => `echo ${one}`),
    ]),
  };
}

export function serviceOf({ object, view }: MpiJobContext): Service | undefined {
  const service = view.get(JobService, object.metadata);
  return service && isControlledBy(service, object) ? service : undefined;
}

function ensureService(context: MpiJobContext): Step {
  const { job } = context;
  if (serviceOf(context)) return {};
  const spec = {
    clusterIP: 'None',
    selector: mpiSelector(job),
    // A launcher that runs ranks reaches itself by name, before it is ready.
    publishNotReadyAddresses: job.spec.runLauncherAsWorker || undefined,
  };
  const metadata = metadataFor(context, job.name);
  return missing(create(JobService, { metadata, spec }, { refusedAs: 'FailedCreateService' }));
}

function ensureSecret(context: MpiJobContext): Step {
  const { job, object, view } = context;
  const metadata = metadataFor(context, secretName(job));
  const current = view.get(SecretMetadata, metadata);
  if (current && isControlledBy(current, object)) return {};
  const { privateKey, publicKey } = sshKeyPair(view.random(SEED_LENGTH));
  const encoded = (text: string) => Buffer.from(text).toString('base64');
  const data = { [PRIVATE_KEY]: encoded(privateKey), [PUBLIC_KEY]: encoded(publicKey) };
  return missing(create(Secret, { metadata, type: 'kubernetes.io/ssh-auth', data }));
}

export function reconcileSshObjects(context: MpiJobContext): Step {
  return combineSteps([
    ensureService(context),
    ensureSecret(context),
    reconcileObject(context, ConfigMap, configMapName(context.job), { data: configFiles(context) }),
  ]);
}
