import { expect, test } from '@jest/globals';
import { runningJob } from '../job.fixture.js';

test.each([
  ['keeps its cluster', {}, false],
  ['shuts its cluster down', { shutdownAfterJobFinishes: true }, false],
  ['borrows its cluster', { shutdownAfterJobFinishes: true }, true],
])('the policy suspends a RayJob that %s only if that would stop it', (_, spec, borrows) => {
  const scene = runningJob();
  Object.assign(scene.job.spec, spec);
  if (borrows) scene.select();
  const { whyNoSuspend } = scene.controls();
  scene.job.spec.suspend = true;
  const stops = scene.decide().status?.jobDeploymentStatus === 'Suspending';
  expect(whyNoSuspend === undefined).toBe(stops);
});
