import { afterAll, expect, test } from '@jest/globals';
import { cleanUp, headway, root } from './headway.fixture.js';

afterAll(cleanUp);

test('the shared cohort example borrows, is preempted by the owner, and resumes', async () => {
  const { code, stdout, stderr } = await headway(['run', `${root}/examples/shared-cohort.yaml`])
    .ended;
  expect({ code, stdout, stderr }).toMatchObject({ code: 0, stdout, stderr });

  const borrows =
    'through queue speech; ClusterQueue speech borrows nvidia.com/gpu from cohort lab';
  const story = [
    'Pods are simulated',
    'PyTorchJob train: held back until JobSet sweep has started',
    `JobSet sweep: admitted ${borrows}`,
    'PyTorchJob train: created',
    'JobSet sweep: preempted for Workload vision/pytorchjob-train-\\w+ of ClusterQueue vision',
    'ConfigMap baseline: applied',
    `JobSet sweep: admitted again ${borrows}`,
    'JobSet sweep: completed',
    '3 of 3 jobs succeeded',
  ];
  expect(stdout).toMatch(new RegExp(story.join('[^]*')));
  // The other two run on their teams' own quota, undisturbed.
  expect(stdout.match(/(RayJob|PyTorchJob) \w+: (admitted|preempted|evicted).*/g).sort()).toEqual([
    'PyTorchJob train: admitted through queue vision',
    'RayJob transcribe: admitted through queue speech',
  ]);
}, 300_000);
