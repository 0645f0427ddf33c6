import { expect, test } from '@jest/globals';
import { asksForGpu, gpusOf, usesGpu } from './gpus.js';
import { podRequests } from './pod-requests.js';

const asking = (limits, more = {}) => ({ resources: { limits }, ...more });

test.each([
  ['nvidia.com/gpu', 2, true],
  ['nvidia.com/gpu.shared', 2, true],
  ['amd.com/gpu', 2, true],
  ['gpu.intel.com/i915', 2, true],
  ['nvidia.com/mig-1g.10gb', 2, true],
  ['nvidia.com/mig-1g.10gb.me', 2, true],
  ['aliyun.com/gpu-mem', 0, true],
  ['google.com/tpu', 0, false],
])('two of %s are %i GPUs, and use one: %s', (resource, count, uses) => {
  const spec = { containers: [asking({ [resource]: '2' })] };
  expect([gpusOf(spec), usesGpu(podRequests(spec))]).toEqual([count, uses]);
});

test("an init container's GPUs add to those of the sidecars that started before it", () => {
  const gpus = (count, more?) => asking({ 'nvidia.com/gpu': count }, more);
  const initContainers = [gpus(1, { restartPolicy: 'Always' }), gpus(4)];
  expect(gpusOf({ initContainers, containers: [gpus(2)] })).toBe(5);
});

test.each([
  [{ containers: [asking({ 'nvidia.com/gpu': '2', cpu: '8' }), asking({ 'amd.com/gpu': 1 })] }, 3],
  [
    {
      containers: [asking({ 'nvidia.com/mig-1g.5gb': '1' })],
      initContainers: [asking({ 'nvidia.com/gpu': '4' })],
    },
    // The scheduler sets each resource aside on its own.
    5,
  ],
  [
    {
      containers: [asking({ 'nvidia.com/gpu': '1' })],
      initContainers: [asking({ 'nvidia.com/gpu': '1' }, { restartPolicy: 'Always' })],
    },
    2,
  ],
  [{ containers: [{}] }, 0],
])('%j holds %i GPUs', (spec, count) => expect(gpusOf(spec)).toBe(count));

const oneGpu = asking({ 'nvidia.com/gpu': 1 });

test.each([
  [{}, 0],
  [{ containers: null, initContainers: 'none', resources: null }, 0],
  [{ containers: [null, 'main', oneGpu] }, 1],
  [{ containers: [oneGpu], initContainers: { name: 'not in a list' } }, 1],
  [{ containers: [oneGpu], initContainers: [null] }, 1],
])('the unchecked template %j holds %i GPUs', (spec, count) => expect(gpusOf(spec)).toBe(count));

test.each([
  [{ limits: { 'nvidia.com/gpu': 1 } }, true],
  [{ limits: { 'nvidia.com/gpu': 0 } }, false],
  [{ limits: { 'aliyun.com/gpu-mem': '8Gi' } }, true],
  [{ claims: [{ name: 'gpus' }] }, true],
  [{ limits: { cpu: '1' }, claims: [] }, false],
])('a container with the resources %j asks for a GPU: %s', (resources, asks) =>
  expect(asksForGpu({ containers: [{ resources }] })).toBe(asks),
);
