import { expect, test } from '@jest/globals';
import { admissionFailure } from './admission.js';

const CAPACITY = { pods: '3', cpu: '2', memory: '1Gi', 'nvidia.com/gpu': '1' };
const asking = (requests, more = {}) => ({ resources: { requests }, ...more });
const pod = (requests, more = {}) => ({ spec: { containers: [asking(requests)], ...more } });
const sidecar = asking({ cpu: '1' }, { restartPolicy: 'Always' });

test.each([
  ['an exact fit', pod({ cpu: '1500m' }), [pod({ cpu: '500m' })], undefined],
  [
    'what others use',
    pod({ cpu: '2' }),
    [pod({ cpu: '50m' })],
    'cpu, requested: 2000, used: 50, capacity: 2000',
  ],
  [
    'memory',
    pod({ memory: '2Gi' }),
    [],
    'memory, requested: 2147483648, used: 0, capacity: 1073741824',
  ],
  ['Pods', pod({}), [pod({}), pod({}), pod({})], 'pods, requested: 1, used: 3, capacity: 3'],
  [
    'a GPU',
    pod({ 'nvidia.com/gpu': '2' }),
    [],
    'nvidia.com/gpu, requested: 2, used: 0, capacity: 1',
  ],
  [
    'an init container',
    pod({ cpu: '2' }, { initContainers: [asking({ cpu: '2' })] }),
    [],
    undefined,
  ],
  [
    'a sidecar',
    pod({ cpu: '2' }, { initContainers: [sidecar] }),
    [],
    'cpu, requested: 3000, used: 0, capacity: 2000',
  ],
  [
    'overhead',
    pod({ cpu: '2' }, { overhead: { cpu: '1m' } }),
    [],
    'cpu, requested: 2001, used: 0, capacity: 2000',
  ],
])('%s', (_, candidate, others, rejection) => {
  expect(admissionFailure(candidate, CAPACITY, () => others)).toEqual(
    rejection && {
      reason: `OutOf${rejection.split(',')[0]}`,
      message: `Node didn't have enough resource: ${rejection}`,
    },
  );
});

test('a Pod that the scheduler placed is admitted', () => {
  const status = { conditions: [{ type: 'PodScheduled', status: 'True' }] };
  expect(admissionFailure({ ...pod({ cpu: '3' }), status }, CAPACITY, () => [])).toBeUndefined();
});
