// All that a RayJob must make and do, whoever made it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { Job, Pod, Service } from '@headway-k8s/core';
import { consistently, scriptPods } from '@headway-k8s/testing';
import { parse } from 'yaml';
import type { World } from '../../../e2e/harness/world.js';
import { ownerOf, same, without } from '../compare.js';
import { checkCluster, RayCluster } from './cluster.js';
import { headServiceOf } from './pods.js';
import { kindOf, patiently } from './submit.js';

export const RayJob = kindOf('ray.io', 'RayJob');

export const SUBMITTER = 'ray-job-submitter';
export const MAX_AWAITED_TTL_SECONDS = 30;

/** The arguments with which a script calls `ray job submit`, on a head that has no such job yet. */
export function submitCall(script: string) {
  const stubs = `python() { :; }
    ray() { case $2 in submit) sent=1; printf '%s\\0' "$@" ;; status) [ -n "$sent" ] ;; esac; }\n`;
  return execFileSync('bash', ['-ce', stubs + script], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1)
    .map((word) => (word.startsWith('{') ? JSON.parse(word) : word));
}

function checkSubmitter({ spec, status }, container, address: string) {
  const isSidecar = spec.submissionMode === 'SidecarMode';
  same(
    "the submitter's env",
    container.env.map(({ name, value = '' }) => `${name}=${value}`),
    [
      'PYTHONUNBUFFERED=1',
      `RAY_DASHBOARD_ADDRESS=${isSidecar ? '' : address}`,
      `RAY_JOB_SUBMISSION_ID=${status.jobId}`,
      'RAY_AUTH_MODE=disabled',
    ],
  );
  const own = spec.submitterPodTemplate?.spec.containers[0];
  const { name, image, command, args, resources } = container;
  if (own) return same("the user's submitter", { name, image, command, args }, own);

  same(
    'the submitter',
    { name, image, command, resources },
    {
      name: SUBMITTER,
      image: spec.rayClusterSpec.headGroupSpec.template.spec.containers[0].image,
      command: ['/bin/bash', '-ce', '--'],
      resources: {
        requests: { cpu: '500m', memory: '200Mi' },
        limits: { cpu: '1', memory: '1Gi' },
      },
    },
  );
  same('the call that submits', submitCall(args[0]), [
    ...['job', 'submit', '--address', `http://${isSidecar ? '127.0.0.1:8265' : address}`],
    ...(isSidecar ? [] : ['--no-wait']),
    ...(spec.runtimeEnvYAML ? ['--runtime-env-json', parse(spec.runtimeEnvYAML)] : []),
    ...['--submission-id', status.jobId, '--', ...spec.entrypoint.split(' ')],
  ]);
}

async function checkChildren(world: World, job) {
  const { spec, status, metadata } = job;
  const { name, namespace, uid } = metadata;
  const { submissionMode: mode = 'K8sJobMode' } = spec;
  const origin = { 'ray.io/originated-from-cr-name': name, 'ray.io/originated-from-crd': 'RayJob' };
  for (const made of [status.jobId, status.rayClusterName])
    assert.match(made, new RegExp(`^${name}-[a-z0-9]{5}$`));

  const stored = await world.read(RayCluster, { namespace, name: status.rayClusterName });
  same("the cluster's owner", ownerOf(stored), uid);
  same("the cluster's labels", stored.metadata.labels, {
    ...metadata.labels,
    ...origin,
    'ray.io/job-submission-mode': mode,
  });
  same(
    "the cluster's annotations",
    without(stored.metadata.annotations, /headway\.dev\//),
    mode === 'SidecarMode'
      ? { 'ray.io/disable-provisioned-head-restart': 'true' }
      : without(metadata.annotations, /headway\.dev\//),
  );
  const cluster = { metadata: stored.metadata, spec: structuredClone(spec.rayClusterSpec) };
  const address = `${headServiceOf(cluster)}.${namespace}.svc.cluster.local:8265`;
  same('the dashboard', status.dashboardURL, address);

  if (mode === 'SidecarMode') {
    const sidecar = stored.spec.headGroupSpec.template.spec.containers.at(-1);
    checkSubmitter(job, sidecar, address);
    const head = cluster.spec.headGroupSpec.template.spec;
    Object.assign(head, { containers: [...head.containers, sidecar], restartPolicy: 'Never' });
  } else {
    const submitter = await world.read(Job, { namespace, name });
    const labels = { ...origin, 'app.kubernetes.io/created-by': 'kuberay-operator' };
    const { template, backoffLimit } = submitter.spec;
    same(
      "the submitter's Job",
      [ownerOf(submitter), submitter.metadata.labels, backoffLimit],
      [uid, labels, 2],
    );
    same(
      "the submitter's Pod labels",
      without(template.metadata.labels, /job-name|controller-uid/),
      labels,
    );
    checkSubmitter(job, template.spec.containers[0], address);
  }
  const service = await world.read(Service, { namespace, name: `${name}-head-svc` });
  same(
    "the job's Service",
    [ownerOf(service), service.spec.selector['ray.io/cluster']],
    [uid, status.rayClusterName],
  );
  return checkCluster(world, cluster);
}

/** The submitter of a running RayJob exits 0. */
export function endSubmitter({ client }: World, { metadata: { namespace, name }, spec, status }) {
  const [labels, container] =
    spec.submissionMode === 'SidecarMode'
      ? [{ 'ray.io/cluster': status.rayClusterName, 'ray.io/node-type': 'head' }, SUBMITTER]
      : [{ 'batch.kubernetes.io/job-name': name }];
  return scriptPods(client, { namespace, labels }, { container, runFor: '0s' });
}

/** `spec` is as its author wrote it. Gives a few words on what happened. */
export async function playJob(world: World, metadata, spec): Promise<string> {
  const { client } = world;
  const status = async () => (await world.read(RayJob, metadata)).status ?? {};
  const reaches = (...states) =>
    patiently(async () => {
      const now = await status();
      assert.deepEqual(
        [now.jobDeploymentStatus, now.jobStatus],
        states,
        `it is at ${JSON.stringify(now.message)}`,
      );
      return now;
    });
  const running = await reaches('Running', 'RUNNING');
  const pods = await patiently(() => checkChildren(world, { metadata, spec, status: running }));

  const { namespace } = metadata;
  const cluster = { namespace, name: running.rayClusterName };
  await endSubmitter(world, { metadata, spec, status: running });
  const { succeeded, failed, endTime } = await reaches('Complete', 'SUCCEEDED');
  same('the attempts that succeeded and failed', [succeeded, failed], [1, 0]);

  const { shutdownAfterJobFinishes, ttlSecondsAfterFinished: ttl = 0 } = spec;
  const ran = `Complete on ${pods} Pod(s)`;
  if (!shutdownAfterJobFinishes || ttl > MAX_AWAITED_TTL_SECONDS) {
    await consistently(() => world.read(RayCluster, cluster));
    return `${ran}, and its cluster is kept`;
  }
  await patiently(async () => {
    const { items } = await client.list(Pod, {
      namespace,
      labels: { matchLabels: { 'ray.io/cluster': cluster.name } },
    });
    same(
      'the cluster and its Pods',
      [await client.get(RayCluster, cluster), items.length],
      [undefined, 0],
    );
  });
  assert.ok(Date.now() >= Date.parse(endTime) + ttl * 1000, 'the cluster went before its TTL');
  return `${ran}, and its cluster is removed`;
}
