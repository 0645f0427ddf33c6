import { expect, test } from '@jest/globals';
import { DEFAULT_RUNTIMES } from '@headway-k8s/api';
import { describeFieldErrors } from '@headway-k8s/core';
import { patchOf, podOf, rendered } from '../train-job.fixture.js';
import { trainJobErrors } from './validate.js';

const errorsOf = (...args) => describeFieldErrors(trainJobErrors(rendered(...args)));
const TORCH = 'torch-distributed';
const TUNE = 'torchtune-llama3.2-1b';
const tuning = (more) => ({ trainer: { command: ['tune', 'run'], ...more } });
const patched = (...args) => ({ runtimePatches: [patchOf(...args)] });
const PATCH = 'spec.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0]';
const POD = `${PATCH}.template.spec.template.spec`;

test.each(DEFAULT_RUNTIMES.map(({ metadata }) => metadata.name))('%s runs as it is', (name) => {
  expect(errorsOf(name)).toBe('');
});

test.each([
  [TORCH, { trainer: { numNodes: 0 } }, 'spec.trainer.numNodes: must be at least 1'],
  [TORCH, { trainer: { numNodes: 30_000 } }, 'spec.trainer.numNodes: has 30000 Pods'],
  [TORCH, { trainer: { numProcPerNode: 0 } }, 'spec.trainer.numProcPerNode: must be'],
  ['jax-distributed', { trainer: { numProcPerNode: 2 } }, 'spec.trainer.numProcPerNode: needs'],
  [TORCH, { trainer: { env: [{ value: 'a' }] } }, 'spec.trainer.env[0].name: is required'],
  [
    'mlx-distributed',
    { trainer: { env: [{ name: 'OMPI_MCA_plm_rsh_args' }] } },
    'spec.trainer.env[0]: OMPI',
  ],
  [
    'xgboost-distributed',
    { trainer: { env: [{ name: 'DMLC_TASK_ID' }] } },
    'spec.trainer.env[0]: DMLC',
  ],
  [TORCH, { initializer: { dataset: {} } }, 'spec.initializer.dataset: needs a runtime'],
  [TORCH, patched({}, 'other'), `${PATCH}.name: the runtime has no`],
  [
    TORCH,
    patched({ containers: [{ name: 'x' }] }),
    `${POD}.containers[0].name: the runtime's node`,
  ],
  [
    TORCH,
    patched({ containers: [{ name: 'node', env: [{ name: 'A' }] }] }),
    `${POD}.containers[0].env: belongs`,
  ],
  [TORCH, patched({ volumes: [{}] }), `${POD}.volumes[0].name: is required`],
  [TORCH, tuning(), 'spec.runtimeRef.name: must name one of the models'],
  [TUNE, tuning({ numNodes: 2 }), 'spec.trainer.numNodes: must be 1'],
  [
    TUNE,
    tuning({ args: ['model.quantize_base=true'] }),
    'spec.trainer.args: torchtune has no QLoRA',
  ],
  [
    TUNE,
    tuning({ args: ['epochs=1', 'output_dir=/a'] }),
    'spec.trainer.args[1]: is set by the runtime',
  ],
])('on %s, %j is refused', (runtime, spec, error) => {
  expect(errorsOf(runtime, spec)).toContain(error);
});

test('a name must leave room for those of its Pods', () => {
  const errorsFor = (length) => errorsOf(TORCH, {}, undefined, { name: 'a'.repeat(length) });
  expect([errorsFor(48), errorsFor(49)]).toEqual(['', expect.stringMatching(/^metadata\.name: /)]);
});

test.each([
  [TORCH, ({ template }) => (podOf(template).containers[0].name = 'x'), 'must have one named node'],
  [TORCH, ({ template }) => (podOf(template).containers = 'x'), 'containers: must be array'],
  [
    TORCH,
    ({ template }) => delete template.spec.replicatedJobs[0].template.metadata,
    'mlPolicy.torch: needs',
  ],
  [TORCH, (runtime) => (runtime.podGroupPolicy = { volcano: {}, coscheduling: {} }), 'only one of'],
  [
    'mlx-distributed',
    ({ mlPolicy }) => (mlPolicy.numNodes = 2),
    'spec.mlPolicy.numNodes: must be 1',
  ],
])("a fault in %s is told as the runtime's (%#)", (runtime, edit, error) => {
  expect(trainJobErrors(rendered(runtime, {}, edit))).toEqual([
    { field: 'spec.runtimeRef', message: expect.stringContaining(error) },
  ]);
});
