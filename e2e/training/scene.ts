import { expect } from '@jest/globals';
import {
  crds,
  JAXJob,
  MPIJob,
  MXJob,
  PaddleJob,
  PyTorchJob,
  TFJob,
  XGBoostJob,
} from '@headway-k8s/api';
import { Pod, Service } from '@headway-k8s/core';
import { eventually, podScript, upstreamCrds, type World } from '../harness/index.js';

export const LABEL = 'training.kubeflow.org/';

/** `head` is the replica whose success is the job's. Each has a second replica, `peer`. */
export const KINDS = {
  PyTorchJob: {
    kind: PyTorchJob,
    field: 'pytorchReplicaSpecs',
    container: 'pytorch',
    types: { Master: 1, Worker: 1 },
    head: 'master-0',
    peer: 'worker-0',
  },
  TFJob: {
    kind: TFJob,
    field: 'tfReplicaSpecs',
    container: 'tensorflow',
    types: { PS: 1, Worker: 1 },
    head: 'worker-0',
    peer: 'ps-0',
  },
  MPIJob: {
    kind: MPIJob,
    field: 'mpiReplicaSpecs',
    container: 'mpi',
    types: { Launcher: 1, Worker: 1 },
    head: 'launcher',
    peer: 'worker-0',
  },
  XGBoostJob: {
    kind: XGBoostJob,
    field: 'xgbReplicaSpecs',
    container: 'xgboost',
    types: { Master: 1, Worker: 1 },
    head: 'master-0',
    peer: 'worker-0',
  },
  JAXJob: {
    kind: JAXJob,
    field: 'jaxReplicaSpecs',
    container: 'jax',
    types: { Worker: 2 },
    head: 'worker-0',
    peer: 'worker-1',
  },
  PaddleJob: {
    kind: PaddleJob,
    field: 'paddleReplicaSpecs',
    container: 'paddle',
    types: { Master: 1, Worker: 1 },
    head: 'master-0',
    peer: 'worker-0',
  },
  MXJob: {
    kind: MXJob,
    field: 'mxReplicaSpecs',
    container: 'mxnet',
    types: { Scheduler: 1, Worker: 1 },
    head: 'scheduler-0',
    peer: 'worker-0',
    spec: { jobMode: 'MXTrain' },
  },
};
export const KIND_NAMES = Object.keys(KINDS);

export async function trainingCrds() {
  const theirs = await upstreamCrds('training');
  return theirs ? [...theirs, ...(await upstreamCrds('trainer'))] : crds(['training']);
}

export function manifest(kindName: string, options = {}) {
  const { field, container, ...known } = KINDS[kindName];
  const {
    name = 'job',
    types = known.types,
    restartPolicy,
    runPolicy,
    spec,
    script,
    pod,
    main,
    metadata,
  } = options;
  const template = () => ({
    metadata: { annotations: podScript(script ?? {}) },
    spec: {
      containers: [{ name: container, image: 'image', command: ['train'], ...main }],
      ...structuredClone(pod),
    },
  });
  const replicas = Object.entries(types).map(([type, replicas]) => [
    type,
    { replicas, restartPolicy, template: template() },
  ]);
  const whole = {
    metadata: { name, ...metadata },
    spec: { [field]: Object.fromEntries(replicas), runPolicy, ...known.spec, ...spec },
  };
  options.edit?.(whole.spec[field]);
  return whole;
}

/** Creates a job, by default in a new namespace, and gives the means to follow it. */
export async function startJob(world: World, kindName: string, options = {}) {
  const { kind, head, peer } = KINDS[kindName];
  const namespace = options.namespace ?? (await world.namespace());
  const written = manifest(kindName, options);
  await options.before?.(namespace);
  const created = await world.client.create(kind, {
    ...written,
    metadata: { ...written.metadata, namespace },
  });
  const name = { namespace, name: created.metadata.name };
  const child = (suffix) => ({ namespace, name: `${name.name}-${suffix}` });
  const owned = async (of) =>
    (await world.client.list(of, { namespace })).items.filter(
      ({ metadata }) => metadata.ownerReferences?.[0].uid === created.metadata.uid,
    );
  const read = () => world.read(kind, name);
  const podThat = (suffix, phase, other = undefined) =>
    eventually(async () => {
      const pod = await world.read(Pod, child(suffix));
      expect([pod.status.phase, pod.metadata.uid === other?.metadata.uid]).toEqual([phase, false]);
      return pod;
    });

  const job = {
    kind,
    name,
    namespace,
    head,
    peer,
    created,
    child,
    read,
    owned,
    pods: () => owned(Pod),
    suffixes: async (of = Pod) =>
      (await owned(of)).map(({ metadata }) => metadata.name.slice(name.name.length + 1)),
    services: () => owned(Service),
    edit: (spec) => world.client.patch(kind, name, { spec }),
    wait: () => world.waitOf(kind, name, 'training'),
    reasons: async () => (await world.eventsOf(created)).map(({ reason }) => reason),
    record: async () =>
      JSON.parse((await read()).metadata.annotations?.['training.headway.dev/record'] ?? '{}'),
    podThat,
    /** The Pod that has taken the place of this one. */
    replacement: (suffix, old) => podThat(suffix, 'Running', old),
    script: (suffix, script) =>
      world.client.patch(Pod, child(suffix), { metadata: { annotations: podScript(script) } }),
    exit: (suffix, exitCode = 0) => job.script(suffix, { runFor: '0s', exitCode }),
    /** Until the last condition, which is what `kubectl get` shows, is this one. Gives the status. */
    becomes: (type, words = '') =>
      eventually(async () => {
        const { status } = await read();
        expect(status?.conditions?.at(-1)).toMatchObject({
          type,
          status: 'True',
          reason: kindName + type,
          message: expect.stringContaining(words),
        });
        return status;
      }),
    /** Until all its Pods run, and the operator has noted them. */
    async isRunning() {
      await job.becomes('Running');
      await eventually(async () => {
        const launched = Object.values((await job.record()).launched ?? {}).reduce(
          (sum, count) => sum + count,
          0,
        );
        expect((await job.pods()).map(({ status }) => status.phase)).toEqual(
          Array(launched || 1).fill('Running'),
        );
        expect(launched).toBeGreaterThan(0);
      });
    },
    waitsFor: (reason, words) => world.untilWaiting(kind, name, 'training', reason, words),
    stopsWaiting: () => eventually(async () => expect(await job.wait()).toBeUndefined()),
    hasPods: (suffixes) => eventually(async () => expect(await job.suffixes()).toEqual(suffixes)),
  };
  return job;
}

export const envOf = (pod, index = 0) =>
  Object.fromEntries(
    (pod.spec.containers[index].env ?? []).map(({ name, value }) => [name, value]),
  );
