// The runtimes that Kubeflow's SDK and examples ask for by name. Each image fixes its runtime's
// user, ports and paths.
import type { Container, Manifest, PodSpec } from '@headway-k8s/core';
import type { JobSetSpec, ReplicatedJob } from '../jobset/index.js';
import { TRAINER_API, TrainerLabel } from './labels.js';
import type { MLPolicy, TrainingRuntime } from './runtime.js';

type DefaultRuntime = Manifest<TrainingRuntime> & Pick<TrainingRuntime, 'apiVersion' | 'kind'>;

const kubeflowImage = (name: string) => `ghcr.io/kubeflow/trainer/${name}:v2.3.0`;

function runtime(
  name: string,
  framework: string,
  mlPolicy: MLPolicy,
  spec: JobSetSpec,
): DefaultRuntime {
  return {
    apiVersion: `${TRAINER_API.group}/${TRAINER_API.version}`,
    kind: 'ClusterTrainingRuntime',
    metadata: { name, labels: { [TrainerLabel.framework]: framework } },
    spec: { mlPolicy: { numNodes: 1, ...mlPolicy }, template: { spec } },
  };
}

function step(name: string, ancestor: string | undefined, pod: PodSpec): ReplicatedJob {
  const metadata = ancestor ? { labels: { [TrainerLabel.ancestor]: ancestor } } : undefined;
  return { name, template: { metadata, spec: { template: { spec: pod } } } };
}

function ofRanks(framework: 'torch' | 'jax' | 'xgboost', image: string) {
  const replicatedJobs = [step('node', 'trainer', { containers: [{ name: 'node', image }] })];
  return runtime(`${framework}-distributed`, framework, { [framework]: {} }, { replicatedJobs });
}

function overMpi(framework: string) {
  const home = '/home/mpiuser';
  const image = kubeflowImage(`${framework}-runtime`);
  const pod = (more: Partial<Container> = {}): PodSpec => ({
    securityContext: { fsGroup: 1000 },
    containers: [{ name: 'node', image, securityContext: { runAsUser: 1000 }, ...more }],
  });
  const sshd = pod({
    command: ['/usr/sbin/sshd'],
    args: ['-De', '-f', `${home}/.sshd_config`],
    readinessProbe: { tcpSocket: { port: 2222 }, initialDelaySeconds: 5 },
  });
  const mpi = { sshAuthMountPath: `${home}/.ssh`, runLauncherAsNode: true };
  return runtime(
    `${framework}-distributed`,
    framework,
    { mpi },
    {
      successPolicy: { operator: 'All', targetReplicatedJobs: ['launcher'] },
      replicatedJobs: [
        step('node', undefined, sshd),
        { ...step('launcher', 'trainer', pod()), dependsOn: [{ name: 'node', status: 'Ready' }] },
      ],
    },
  );
}

/** `tokenizer` has the settings that name the model's tokenizer files. */
function fineTuning(name: string, model: string, config: string, tokenizer: readonly string[]) {
  const volumeMounts = [{ name: 'initializer', mountPath: '/workspace' }];
  const initializers = Object.entries({
    'dataset-initializer': 'hf://tatsu-lab/alpaca',
    'model-initializer': `hf://${model}`,
  }).map(([name, value]) => {
    const env = [{ name: 'STORAGE_URI', value }];
    return step(name, name, {
      containers: [{ name, image: kubeflowImage(name), env, volumeMounts }],
    });
  });
  const command = [
    ...['tune', 'run', '--rdzv_endpoint=localhost:29500', 'full_finetune_distributed'],
    ...['--config', `${config}_full`, 'dataset=torchtune.datasets.instruct_dataset'],
    ...['dataset.source=parquet', 'dataset.data_dir=/workspace/dataset/data'],
    ...['output_dir=/workspace/output', ...tokenizer],
    'checkpointer.checkpoint_dir=/workspace/model',
  ];
  const image = kubeflowImage('torchtune-trainer');
  const resources = { limits: { 'nvidia.com/gpu': '2' } };
  const trainer = step('node', 'trainer', {
    containers: [{ name: 'node', image, command, resources, volumeMounts }],
  });
  const dependsOn = initializers.map(({ name }) => ({ name, status: 'Complete' as const }));
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '20Gi' } } };
  return runtime(
    `torchtune-${name}`,
    'torchtune',
    { torch: {} },
    {
      volumeClaimPolicies: [{ templates: [{ metadata: { name: 'initializer' }, spec: claim }] }],
      replicatedJobs: [...initializers, { ...trainer, dependsOn }],
    },
  );
}

const LLAMA_TOKENIZER = ['tokenizer.path=/workspace/model/original/tokenizer.model'];

export const DEFAULT_RUNTIMES: readonly DefaultRuntime[] = [
  ofRanks('torch', 'pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime'),
  ofRanks('jax', 'nvcr.io/nvidia/jax:25.10-py3'),
  ofRanks('xgboost', kubeflowImage('xgboost-runtime')),
  overMpi('deepspeed'),
  overMpi('mlx'),
  fineTuning('llama3.2-1b', 'meta-llama/Llama-3.2-1B-Instruct', 'llama3_2/1B', LLAMA_TOKENIZER),
  fineTuning('llama3.2-3b', 'meta-llama/Llama-3.2-3B-Instruct', 'llama3_2/3B', LLAMA_TOKENIZER),
  fineTuning('qwen2.5-1.5b', 'Qwen/Qwen2.5-1.5B-Instruct', 'qwen2_5/1.5B', [
    'tokenizer.path=/workspace/model/vocab.json',
    'tokenizer.merges_file=/workspace/model/merges.txt',
  ]),
];
