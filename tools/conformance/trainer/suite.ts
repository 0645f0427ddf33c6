import { TrainJob } from '@headway-k8s/api';
import { ConfigMap, Node } from '@headway-k8s/core';
import { same } from '../compare.js';
import { submit } from '../ray/submit.js';
import type { Play, Suite } from '../suite.js';
import { jobFor, podPatchesOf, referencesOf, runtimeFor } from './jobs.js';
import { checkPods } from './pods.js';
import { untilComplete, untilTraining } from './story.js';

export const SAMPLES = [
  ...['deepspeed', 'jax', 'mlx', 'torch', 'xgboost'].map((name) => `${name}_distributed.yaml`),
  ...['llama3_2--llama3_2_1B', 'llama3_2--llama3_2_3B', 'qwen2_5--qwen2_5_1.5B'].map(
    (model) => `torchtune--${model}.yaml`,
  ),
];

const play: Play = async (world, documents) => {
  const written = documents.find(({ kind }) => kind === TrainJob.kind);
  // YAML reads a bare `2e-5` as a number, which Trainer's CRD refuses too.
  for (const variable of written?.spec.trainer?.env ?? [])
    if (typeof variable.value === 'number') variable.value = String(variable.value);
  const runtime = documents.find(({ kind }) => kind.endsWith('Runtime')) ?? runtimeFor(written);
  const { metadata, spec, ...type } = written ?? jobFor(runtime);
  const runtimeRef = { ...spec.runtimeRef, kind: runtime.kind };
  // No queue runs here to resume it.
  const manifest = {
    ...type,
    metadata: { ...metadata, namespace: undefined },
    spec: { ...spec, runtimeRef, suspend: false },
  };
  const labels = Object.assign({}, ...podPatchesOf(manifest).map(({ pod }) => pod.nodeSelector));
  await world.client.patch(Node, { name: 'node-1' }, { metadata: { labels } });

  const namespace = await submit(world, [...referencesOf(manifest), runtime, manifest]);
  const [stored] = (await world.client.list(TrainJob, { namespace })).items;
  const job = { ...manifest, metadata: stored.metadata };
  const pods = await untilTraining(world, job, runtime);
  const hostfile = checkPods(job, runtime, pods);
  const files = await world.client.get(ConfigMap, {
    namespace,
    name: `${job.metadata.name}-mpi-hostfile`,
  });
  same('the hostfile', files?.data.hostfile, hostfile);
  await untilComplete(world, job, runtime);
  return {
    result: 'pass',
    detail: `a TrainJob on ${runtime.metadata.name} is Complete, with ${pods.length} nodes`,
  };
};

export const trainerSuite: Suite = {
  name: 'trainer',
  beside: ['jobset'],
  flags: [],
  nodes: [{ name: 'node-1', capacity: { cpu: '1000', memory: '1000Gi', 'nvidia.com/gpu': '256' } }],
  plays: new Map(SAMPLES.map((file) => [file, play])),
  fieldPlays: { TrainJob: play },
};
