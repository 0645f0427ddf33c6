import assert from 'node:assert/strict';
import { MPIJobV2 } from '@headway-k8s/api';
import { ConfigMap, Job, PersistentVolumeClaim, Pod, Secret, Service } from '@headway-k8s/core';
import { scriptPods } from '@headway-k8s/testing';
import type { World } from '../../../e2e/harness/world.js';
import { same } from '../compare.js';
import { conditionOf, inNamespace, mapValues, numberOf } from '../queue/objects.js';
import { patiently } from '../ray/submit.js';
import type { Play, Suite } from '../suite.js';
import { checkChildren, isLauncher, workersOf } from './children.js';

const CHILDREN = {
  pods: Pod,
  jobs: Job,
  services: Service,
  configMaps: ConfigMap,
  secrets: Secret,
};
const ENOUGH = { cpu: '1000', memory: '10Ti' };

export const MPI_SAMPLES = [
  'horovod--tensorflow-mnist.yaml',
  'pi--pi-intel.yaml',
  'pi--pi-mpich.yaml',
  'pi--pi.yaml',
  'tensorflow-benchmarks--tensorflow-benchmarks.yaml',
];

/** Gives the cluster what a template asks of it: a Node with its labels and devices, and its claims. */
async function provideFor({ cluster, client }: World, namespace: string, type: string, group) {
  const { nodeSelector, containers, volumes = [] } = group.template.spec;
  const limits = Object.assign({}, ...containers.map(({ resources }) => resources?.limits));
  const capacity = mapValues(limits, (one) => String(Math.ceil(numberOf(one)) * 100));
  const name = `${namespace}-${type.toLowerCase()}`;
  await cluster.addNode({ name, labels: nodeSelector, capacity: { ...capacity, ...ENOUGH } });
  for (const claim of volumes.flatMap((one) => one.persistentVolumeClaim?.claimName ?? [])) {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await client.apply(
      PersistentVolumeClaim,
      { metadata: { namespace, name: claim }, spec },
      { manager: 'test' },
    );
  }
}

function reaches(world: World, { metadata }, type: string) {
  return patiently(async () => {
    const condition = conditionOf(await world.read(MPIJobV2, metadata), type);
    assert.equal(condition, `True/MPIJob${type}`);
  });
}

/** Gives the job as written, with its UID, once it runs. */
export async function startMpiJob(world: World, namespace: string, written) {
  for (const [type, group] of Object.entries(written.spec.mpiReplicaSpecs))
    await provideFor(world, namespace, type, group);
  const warnings = [];
  const onWarning = (warning: string) => warnings.push(warning);
  const { metadata } = await world.client.create(MPIJobV2, inNamespace(written, namespace), {
    onWarning,
  });
  same("the API server's warnings", warnings, []);
  const job = { ...written, metadata };
  await reaches(world, job, 'Running');
  return job;
}

export async function endLauncher(world: World, job) {
  const labels = { 'training.kubeflow.org/job-role': 'launcher' };
  await scriptPods(
    world.client,
    { namespace: job.metadata.namespace, labels },
    { runFor: '0s', exitCode: 0 },
  );
  await reaches(world, job, 'Succeeded');
}

/** Vendors leave the image for their users to fill in, and a kubelet refuses such a name. */
const withImages = (job) =>
  JSON.parse(JSON.stringify(job), (key, value) =>
    key === 'image' && /[<>]|PLACEHOLDER/.test(value) ? 'mpi' : value,
  );

const play: Play = async (world, documents) => {
  const namespace = await world.namespace();
  const written = withImages(documents.find(({ kind }) => kind === 'MPIJob'));
  const job = await startMpiJob(world, namespace, written);
  const list = async (kind) => (await world.client.list(kind, { namespace })).items;
  const lists = Object.entries(CHILDREN).map(async ([key, kind]) => [key, await list(kind)]);
  checkChildren(job, Object.fromEntries(await Promise.all(lists)));
  await endLauncher(world, job);
  const kept = job.spec.runPolicy?.cleanPodPolicy === 'None' ? workersOf(job).length : 0;
  await patiently(async () =>
    same('the workers left', (await list(Pod)).filter((pod) => !isLauncher(pod)).length, kept),
  );
  const detail = `MPIJob Succeeded with its launcher, ${kept} of ${workersOf(job).length} workers kept`;
  return { result: 'pass', detail };
};

export const mpiSuite: Suite = {
  name: 'mpi',
  flags: [],
  plays: new Map(MPI_SAMPLES.map((file) => [file, play])),
  fieldPlays: { MPIJob: play },
};
