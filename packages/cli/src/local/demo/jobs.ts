// The demo's jobs: some healthy, and one in each common kind of trouble.
import { batchJob, jobSet, pyTorchJob, rayJob, trainJob } from './manifests.js';

const TRAINING = [
  'Loaded 1281167 samples from /data/train',
  'NCCL INFO Connected all rings',
  ...[6.912, 5.204, 4.377, 3.861, 3.498, 3.25].map(
    (loss, index) => `step ${100 * (index + 1)} | loss ${loss.toFixed(3)} | lr 3.0e-4`,
  ),
].join('\n');

const traceback = (file: string, error: string) =>
  `Traceback (most recent call last):\n  File "/app/${file}", line 88, in main\n${error}`;

const script = { log: TRAINING };

/** It starts first, so that a job of higher priority has to preempt it. */
export const PREEMPTED = jobSet({
  team: 'language',
  name: 'ablation-sweep',
  pods: 3,
  gpus: 8,
  priority: 'low',
  script,
});

export const PREEMPTOR = jobSet({
  team: 'language',
  name: 'pretrain-7b',
  pods: 4,
  gpus: 8,
  priority: 'high',
  script,
});

/** It ends before the next one starts, as a later success on that Node would clear it. */
export const SUCCEEDED = batchJob({
  team: 'vision',
  name: 'embed-images',
  pods: 1,
  gpus: 2,
  script: { 'run-for': '2s', log: 'Wrote 50000 embeddings.' },
});

/** It fails through the fault of its Node. */
export const ON_BAD_NODE = batchJob({
  team: 'vision',
  name: 'distill',
  pods: 1,
  gpus: 2,
  script: {
    'run-for': '2s',
    'exit-code': '1',
    log: traceback('distill.py', 'RuntimeError: CUDA error: uncorrectable ECC error encountered'),
  },
});

export const FIRST_JOBS = [
  PREEMPTED,
  trainJob({ team: 'vision', name: 'clip-finetune', pods: 1, gpus: 1 }),
  pyTorchJob({ team: 'vision', name: 'resnet-baseline', pods: 2, gpus: 8, script }),
  rayJob({
    team: 'speech',
    name: 'transcribe',
    pods: 2,
    gpus: 8,
    script: { log: 'Ray runtime started.' },
  }),
  jobSet({ team: 'speech', name: 'vocoder', pods: 2, gpus: 8, script }),
  SUCCEEDED,
  jobSet({
    team: 'vision',
    name: 'segmenter',
    pods: 2,
    gpus: 4,
    script: { 'pull-error': 'manifest unknown' },
  }),
  pyTorchJob({
    team: 'vision',
    name: 'depth-estimator',
    pods: 1,
    gpus: 4,
    script: { 'oom-after': '2s', log: 'Loading 212 shards into memory' },
  }),
  pyTorchJob({
    team: 'language',
    name: 'chat-finetune',
    pods: 1,
    gpus: 8,
    container: { envFrom: [{ secretRef: { name: 'hub-token' } }] },
  }),
  batchJob({
    team: 'language',
    name: 'evaluate',
    pods: 1,
    gpus: 1,
    script: {
      'run-for': '2s',
      'exit-code': '1',
      log: traceback('evaluate.py', "FileNotFoundError: '/checkpoints/step-4000'"),
    },
  }),
  jobSet(
    {
      team: 'speech',
      name: 'diarizer',
      pods: 1,
      gpus: 2,
      script: {
        'run-for': '20s',
        'exit-code': '1',
        log: `${TRAINING}\n${traceback('train.py', 'ValueError: the loss is NaN')}`,
      },
    },
    { failurePolicy: { maxRestarts: 1000 } },
  ),
  pyTorchJob({ team: 'vision', name: 'diffusion-xl', pods: 8, gpus: 8 }),
  batchJob({ team: 'speech', name: 'resample-audio', pods: 1, gpus: 1, queue: 'speach' }),
  jobSet({
    team: 'vision',
    name: 'video-captions',
    pods: 1,
    gpus: 8,
    queue: false,
    pod: { nodeSelector: { 'nvidia.com/gpu.product': 'B200' } },
  }),
  pyTorchJob(
    { team: 'speech', name: 'wake-word', pods: 1, gpus: 1, queue: false },
    { suspend: true },
  ),
];

export const LATER_JOBS = [
  ON_BAD_NODE,
  PREEMPTOR,
  pyTorchJob({ team: 'language', name: 'reward-model', pods: 3, gpus: 8, script }),
];
