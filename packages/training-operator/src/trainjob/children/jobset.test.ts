import { describe, expect, test } from '@jest/globals';
import { asFlux, contextFor, patchOf, podOf } from '../train-job.fixture.js';
import { gangRequestOf } from './gang.js';
import { wholeJobSet } from './jobset.js';

const whole = (...args) => wholeJobSet(contextFor(...args));
const nodeOf = (...args) => podOf(whole(...args)).containers[0];
const envOf = ({ env }) =>
  Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, valueFrom ? 'rank' : value]));
const sized = (limits, more = {}) => ({ trainer: { resourcesPerNode: { limits }, ...more } });
const GPU = 'nvidia.com/gpu';
const HEAD = 'j-node-0-0.j';

test.each([
  [
    'torch',
    {
      PET_NNODES: '2',
      PET_NPROC_PER_NODE: '1',
      PET_NODE_RANK: 'rank',
      PET_MASTER_ADDR: HEAD,
      PET_MASTER_PORT: '29500',
    },
  ],
  [
    'jax',
    { JAX_NUM_PROCESSES: '2', JAX_PROCESS_ID: 'rank', JAX_COORDINATOR_ADDRESS: `${HEAD}:29500` },
  ],
  [
    'xgboost',
    {
      DMLC_TRACKER_URI: HEAD,
      DMLC_TRACKER_PORT: '29500',
      DMLC_TASK_ID: 'rank',
      DMLC_NUM_WORKER: '2',
    },
  ],
])('%s nodes find each other without spec.trainer', (framework, env) => {
  const node = nodeOf(`${framework}-distributed`, {}, (runtime) => (runtime.mlPolicy.numNodes = 2));
  expect([envOf(node), node.ports]).toEqual([env, [{ containerPort: 29500 }]]);
});

test("the first node's address follows its subdomain and its replicated job's name", () => {
  const jobSet = whole('torch-distributed', {}, ({ template: { spec } }) => {
    spec.network = { subdomain: 'net' };
    spec.replicatedJobs[0].name = 'ranks';
  });
  expect(envOf(podOf(jobSet, 'ranks').containers[0]).PET_MASTER_ADDR).toBe('j-ranks-0-0.net');
});

test.each([
  [sized({ cpu: '2500m' }), '3'],
  [sized({ cpu: '8', [GPU]: 2 }), 'auto'],
  [sized({ cpu: '8', [GPU]: 2 }, { numProcPerNode: 5 }), '5'],
  [{ trainer: { resourcesPerNode: { requests: { cpu: 2 }, limits: { cpu: 8 } } } }, '2'],
])('torch with %j runs %s processes on a node', (spec, processes) => {
  expect(envOf(nodeOf('torch-distributed', spec)).PET_NPROC_PER_NODE).toBe(processes);
});

test("the runtime's GPUs count when the job sets only other resources", () => {
  const node = nodeOf('torchtune-llama3.2-1b', sized({ cpu: '8' }));
  expect(node.resources.limits).toEqual({ cpu: '8', [GPU]: '2' });
  expect(envOf(node).PET_NPROC_PER_NODE).toBe('auto');
});

test.each([
  ['jax', 'JAX_PROCESS_ID'],
  ['xgboost', 'DMLC_TASK_ID'],
])("a job's variable can refer to those of the policy %s", (policy, rank) => {
  const env = [{ name: 'SEED', value: `$(${rank})` }];
  expect(nodeOf(`${policy}-distributed`, { trainer: { env } }).env.at(-1)).toEqual(env[0]);
});

test('envInjection reaches an init container', () => {
  const jobSet = whole('torch-distributed', {}, (runtime) => {
    runtime.mlPolicy.torch.envInjection = {
      targets: [{ jobName: 'node', containerNames: ['check'] }],
    };
    podOf(runtime.template).initContainers = [{ name: 'check' }];
  });
  const { containers, initContainers } = podOf(jobSet);
  expect(envOf(initContainers[0])).toEqual(envOf(containers[0]));
});

const LORA = 'model.lora_attn_modules=[q_proj]';
test.each([
  [2, [], `--rdzv_endpoint=${HEAD}:29500 full_finetune_distributed --config llama3_2/1B_full`],
  [1, [], 'full_finetune_single_device --config llama3_2/1B_full_single_device'],
  [2, [LORA], `--rdzv_endpoint=${HEAD}:29500 lora_finetune_distributed --config llama3_2/1B_lora`],
  [
    1,
    [LORA, 'model.quantize_base=True'],
    'lora_finetune_single_device --config llama3_2/1B_qlora_single_device',
  ],
  [
    1,
    [LORA, 'model.quantize_base=True', 'model.use_dora=True'],
    'lora_finetune_single_device --config llama3_2/1B_lora_single_device',
  ],
])('tune run on %d GPUs with %j becomes %s', (gpus, args, words) => {
  const node = nodeOf(
    'torchtune-llama3.2-1b',
    sized({ [GPU]: gpus }, { command: ['tune', 'run'], args }),
  );
  expect(node.command.join(' ')).toBe(
    `tune run ${words} output_dir=/workspace/output tokenizer.path=/workspace/model/original/tokenizer.model checkpointer.checkpoint_dir=/workspace/model`,
  );
  expect(envOf(node).PET_MASTER_ADDR).toBeUndefined();
});

test('under MPI only the launcher gets the command, and both get the resources', () => {
  const spec = sized({ [GPU]: 4 }, { numNodes: 3, command: ['mpirun'] });
  const jobSet = whole('deepspeed-distributed', spec);
  const [node, launcher] = ['node', 'launcher'].map((name) => podOf(jobSet, name).containers[0]);
  expect([node.command, launcher.command]).toEqual([['/usr/sbin/sshd'], ['mpirun']]);
  expect([node.resources, launcher.resources]).toEqual(Array(2).fill({ limits: { [GPU]: 4 } }));
  expect(jobSet.spec.replicatedJobs.map(({ template }) => template.spec.parallelism)).toEqual([
    2, 1,
  ]);
  expect(envOf(launcher).OMPI_MCA_orte_set_default_slots).toBe('4');
});

test("under Flux each word of the job's command stays one argument", () => {
  const trainer = { command: ['sh', '-c'], args: ['echo "a  b" *'] };
  const { command, args } = nodeOf('torch-distributed', { trainer }, asFlux);
  expect([command.slice(2), args]).toEqual([['sh', '-c', 'echo "a  b" *'], undefined]);
});

test('an initializer gets its URI, its variables and its Secret', () => {
  const model = {
    storageUri: 's3://m',
    env: [{ name: 'A', value: 'b' }],
    secretRef: { name: 's' },
  };
  const jobSet = whole('torchtune-llama3.2-1b', { initializer: { model } });
  const [container] = podOf(jobSet, 'model-initializer').containers;
  expect([envOf(container), container.envFrom]).toEqual([
    { STORAGE_URI: 's3://m', A: 'b' },
    [{ secretRef: { name: 's' } }],
  ]);
  expect(envOf(podOf(jobSet, 'dataset-initializer').containers[0]).STORAGE_URI).toMatch(/^hf:/);
});

test('patches apply in order: maps merge, keyed lists merge, and tolerations are replaced', () => {
  const first = {
    nodeSelector: { a: '1', b: '1' },
    tolerations: [{ key: 'a' }],
    volumes: [{ name: 'v', emptyDir: {} }],
    securityContext: { runAsUser: 5 },
  };
  const second = {
    nodeSelector: { b: '2' },
    tolerations: [{ key: 'b' }],
    volumes: [{ name: 'v', configMap: { name: 'c' } }],
    containers: [{ name: 'node', securityContext: { runAsGroup: 7 } }],
  };
  const runtimePatches = [patchOf(first), patchOf(second, 'node', 'example.com/b')];
  const pod = podOf(contextFor('mlx-distributed', { runtimePatches }).jobSet);
  expect(pod).toEqual({
    ...second,
    nodeSelector: { a: '1', b: '2' },
    securityContext: { fsGroup: 1000, runAsUser: 5 },
    containers: [expect.objectContaining({ securityContext: { runAsUser: 1000, runAsGroup: 7 } })],
  });
});

describe('a gang', () => {
  const together = ({ template }) => delete template.spec.replicatedJobs[1].dependsOn;
  test.each([
    ['leaves out initializers', 'torchtune-llama3.2-1b', undefined, 3],
    ['leaves out a launcher that waits for the nodes', 'deepspeed-distributed', undefined, 2],
    ['counts a launcher that starts with them', 'deepspeed-distributed', together, 3],
  ])('%s', (_, name, edit, members) => {
    const { runtime, jobSet } = contextFor(name, { trainer: { numNodes: 3 } }, edit);
    expect(gangRequestOf('j', runtime, jobSet).minMember).toBe(members);
  });
});
