import { expect, test } from '@jest/globals';
import { batchJobKind } from '../kinds/job.js';
import { rayJobKind } from '../kinds/ray-job.js';
import { jobControls } from '../operator/controls.js';
import { gpusHeld, reservedByWorkload } from './gpus-held.js';

const spec = { containers: [{ resources: { limits: { 'nvidia.com/gpu': 2 } } }] };
const onNode = { spec: { ...spec, nodeName: 'a' } };
const job = (labels) => ({ metadata: { labels }, spec: { parallelism: 3, template: { spec } } });
const workload = {
  spec: { podSets: [{ name: 'main', count: 3, template: { spec } }] },
  status: {
    conditions: [{ type: 'QuotaReserved', status: 'True' }],
    admission: { podSetAssignments: [{ name: 'main' }] },
  },
};

test.each([
  ['no Pod', [], 6],
  ['one Pod', [onNode], 6],
  ['more Pods than its quota', Array(4).fill(onNode), 8],
])('an admitted job with %s holds the same for its metric as by its Workload', (_, pods, gpus) => {
  const queued = job({ 'kueue.x-k8s.io/queue-name': 'q' });
  expect(jobControls(batchJobKind, queued, undefined, () => pods).gpusHeld()).toBe(gpus);
  expect(gpusHeld(pods, reservedByWorkload(workload))).toBe(gpus);
});

test('a job outside any queue holds only what its live Pods have on Nodes', () => {
  const pods = [onNode, { spec }, { ...onNode, status: { phase: 'Failed' } }];
  expect(jobControls(batchJobKind, job(), undefined, () => pods).gpusHeld()).toBe(2);
});

test("a job that runs on another's Pods has no quota, whatever its labels and templates say", () => {
  const rayJob = {
    metadata: { labels: { 'kueue.x-k8s.io/queue-name': 'q' } },
    spec: {
      clusterSelector: { 'ray.io/cluster': 'shared' },
      rayClusterSpec: { headGroupSpec: { template: { spec } } },
    },
  };
  expect(jobControls(rayJobKind, rayJob, undefined, () => []).gpusHeld()).toBe(0);
});
