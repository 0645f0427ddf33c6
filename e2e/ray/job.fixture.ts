import { expect } from '@jest/globals';
import { RayCluster, RayJob } from '@headway-k8s/api';
import { Job, Pod } from '@headway-k8s/core';
import { eventually, podScript, scriptPods } from '../harness/index.js';

/** Upstream's minutes, as seconds: enough of them for a test to act in between on a busy machine. */
export const QUICK = [
  '--dashboard-poll-interval=300ms',
  '--dashboard-timeout=4s',
  '--status-check-timeout=15s',
  '--transition-grace-period=15s',
  '--submitter-finished-timeout=5s',
];

const template = (script = {}) => ({
  metadata: { annotations: podScript(script) },
  spec: { containers: [{ name: 'ray', image: 'rayproject/ray:2.52.1' }] },
});

/** `head` and `worker` script the Pods. Without `worker` there is none. */
export function clusterSpec({ head = {}, worker = undefined, ...more } = {}) {
  return {
    rayVersion: '2.52.1',
    headGroupSpec: { template: template(head) },
    workerGroupSpecs: worker && [{ groupName: 'small', replicas: 1, template: template(worker) }],
    ...more,
  };
}

export const submitterTemplate = (script = {}, container = {}) => ({
  metadata: { annotations: podScript(script) },
  spec: { restartPolicy: 'Never', containers: [{ name: 'submit', image: 'ray', ...container }] },
});

export async function startJob(world, spec = {}, metadata = {}) {
  const { client } = world;
  const namespace = metadata.namespace ?? (await world.namespace());
  const name = { namespace, name: metadata.name ?? 'train' };
  const rayClusterSpec = spec.clusterSelector ? undefined : clusterSpec();
  const created = await client.create(RayJob, {
    metadata: { ...metadata, ...name },
    spec: { entrypoint: 'python train.py', rayClusterSpec, ...spec },
  });
  const status = async () => (await world.read(RayJob, name)).status ?? {};
  const pods = async (matchLabels) =>
    (await client.list(Pod, { namespace, labels: { matchLabels } })).items;
  const SUBMITTER = { 'batch.kubernetes.io/job-name': name.name };
  const HEAD = { 'ray.io/node-type': 'head' };

  const has = (fields) =>
    eventually(async () => {
      const now = await status();
      expect(now).toMatchObject(fields);
      return now;
    });
  const script = (labels, change) =>
    eventually(async () =>
      expect(await scriptPods(client, { namespace, labels }, change)).not.toEqual([]),
    );
  const runningPod = (labels) =>
    eventually(async () => {
      const pod = (await pods(labels)).find(
        (one) => one.status.phase === 'Running' && !one.metadata.deletionTimestamp,
      );
      expect(pod).toBeDefined();
      return pod;
    });

  const job = {
    name,
    namespace,
    status,
    has,
    pods,
    read: () => world.read(RayJob, name),
    edit: (change) => client.patch(RayJob, name, { spec: change }),
    delete: () => client.delete(RayJob, name),
    becomes: (jobDeploymentStatus, fields = {}) => has({ jobDeploymentStatus, ...fields }),
    failsWith: (reason, message) =>
      job.becomes('Failed', { reason, message: expect.stringMatching(message) }),
    events: async () =>
      (await world.eventsOf(created)).map(({ reason, message }) => `${reason}: ${message}`),
    clusters: async () => (await client.list(RayCluster, { namespace })).items,
    submitter: () => client.get(Job, name),
    headPod: () => runningPod(HEAD),
    submitterPod: () => runningPod(SUBMITTER),
    scriptHead: (change) => script(HEAD, change),
    scriptWorkers: (change) => script({ 'ray.io/node-type': 'worker' }, change),
    exitSubmitter: (exitCode) => script(SUBMITTER, { runFor: '0s', exitCode }),
    exitSidecar: (exitCode) =>
      script(HEAD, { container: 'ray-job-submitter', runFor: '0s', exitCode }),
    isGone: () => eventually(async () => expect(await client.get(RayJob, name)).toBeUndefined()),
    losesCluster: () => eventually(async () => expect(await job.clusters()).toEqual([])),

    /** The wait shows in the annotation, in an Event and, while the job is live, in its status. */
    async waitsFor(reason, message, { inStatus = true } = {}) {
      const words = expect.stringMatching(message);
      await world.untilWaiting(RayJob, name, 'ray', reason, new RegExp(message));
      await eventually(async () => {
        expect(await job.events()).toContainEqual(expect.stringMatching(`^${reason}: `));
        if (inStatus) expect(await status()).toMatchObject({ message: words });
      });
    },

    /** The current attempt's job in Ray. */
    async ray() {
      const { rayClusterName, jobId } = await has({ rayClusterName: expect.any(String) });
      const head = world.dashboard.head(namespace, rayClusterName);
      return {
        ...head,
        id: jobId,
        cluster: { namespace, name: rayClusterName },
        says: (state) => head.set(jobId, state),
        forgets: () => head.jobs.clear(),
        submissions: () => head.requests.filter(({ verb }) => verb === 'submit'),
        hasStopped: () => eventually(() => expect(head.jobs.get(jobId).status).toBe('STOPPED')),
      };
    },

    /** Brings it to where Ray has been seen to run it. */
    async run() {
      await job.becomes('Running');
      const ray = await job.ray();
      if (spec.submissionMode !== 'HTTPMode') {
        if (spec.submissionMode !== 'SidecarMode') await job.submitterPod();
        ray.says('RUNNING');
      }
      await has({ jobStatus: 'RUNNING' });
      return ray;
    },
  };
  return job;
}

/** A ready cluster, and the start of a job that selects it. */
export async function sharedCluster(world, spec = {}) {
  const name = { namespace: await world.namespace(), name: 'shared' };
  await world.client.create(RayCluster, { metadata: name, spec: clusterSpec(spec) });
  await eventually(async () =>
    expect((await world.read(RayCluster, name)).status?.state).toBe('ready'),
  );
  const clusterSelector = { 'ray.io/cluster': name.name };
  return {
    name,
    start: (more = {}) =>
      startJob(world, { clusterSelector, ...more }, { namespace: name.namespace }),
  };
}
