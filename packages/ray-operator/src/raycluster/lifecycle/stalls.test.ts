import { expect, test } from '@jest/globals';
import { isUsable } from './stalls.js';

const pod = (type, group) => ({
  metadata: { name: type, labels: { 'ray.io/node-type': type, 'ray.io/group': group } },
  spec: { containers: [{ name: 'ray' }] },
  status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
});

test.each([
  [true, 1, true],
  [true, 2, false],
  [false, 1, false],
])(
  'with one of four workers, autoscaling %s and minReplicas %d, a new cluster is usable: %s',
  (enableInTreeAutoscaling, minReplicas, isIt) => {
    const workerGroupSpecs = [{ groupName: 'a', replicas: 4, minReplicas, maxReplicas: 4 }];
    const cluster = {
      metadata: { name: 'c' },
      spec: { enableInTreeAutoscaling, workerGroupSpecs },
    };
    expect(isUsable(cluster, [pod('head', 'headgroup'), pod('worker', 'a')])).toBe(isIt);
  },
);
