import { expect, test } from '@jest/globals';
import { clusterWith, settingsWith } from '../cluster.fixture.js';
import { childrenOf, decide, withChildren } from '../raycluster/decisions.fixture.js';

const asking = (cpu) => ({ resources: { requests: { cpu } } });
const fields = {
  headSidecarContainers: [{ name: 'logs', ...asking('100m') }],
  workerSidecarContainers: [{ name: 'logs', ...asking('10m') }],
};
function childOf(kind, scheduler, options, fields = {}) {
  const metadata = { labels: { 'ray.io/gang-scheduling-enabled': 'true' } };
  const cluster = clusterWith({ metadata, head: { main: asking(1) }, ...options });
  const settings = settingsWith({ flags: { 'batch-scheduler': scheduler }, fields });
  return childrenOf(cluster, withChildren([cluster], [], settings), kind)[0];
}
const autoscaling = { enableInTreeAutoscaling: true, worker: { main: asking(2), minReplicas: 1 } };

test('a PodGroup counts native sidecars', () => {
  const initContainers = [{ name: 'cache', restartPolicy: 'Always', ...asking(2) }];
  const worker = { replicas: 2, main: asking(1), pod: { initContainers } };
  expect(childOf('PodGroup', 'volcano', { worker }).spec.minResources).toEqual({ cpu: '7' });
});

test.each(['volcano', 'scheduler-plugins'])(
  "a PodGroup of %s counts the autoscaler and the operator's sidecars",
  (scheduler) => {
    const { spec } = childOf('PodGroup', scheduler, autoscaling, fields);
    expect(spec.minResources).toEqual({ cpu: '3610m', memory: '512Mi' });
  },
);

test.each([
  [undefined, '1600m'],
  [asking(2), '3100m'],
])(
  "YuniKorn's task groups count them too, with the autoscaler's options %j",
  (autoscalerOptions, head) => {
    const { metadata } = childOf('Pod', 'yunikorn', { ...autoscaling, autoscalerOptions }, fields);
    const groups = JSON.parse(metadata.annotations['yunikorn.apache.org/task-groups']);
    expect(groups.map(({ minResource }) => minResource.cpu)).toEqual([head, '2010m']);
  },
);

test('a MIG slice with a suffix is a GPU', () => {
  const main = { resources: { limits: { 'nvidia.com/mig-1g.10gb.me': 1 } } };
  const cluster = clusterWith({ worker: { replicas: 2, main } });
  const objects = withChildren([cluster]);
  expect(decide(cluster, objects).status.desiredGPU).toBe('2');
  expect(objects.at(-1).spec.containers[0].args[0]).toContain(' --num-gpus=1 ');
});
