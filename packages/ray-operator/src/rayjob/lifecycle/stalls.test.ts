import { expect, test } from '@jest/globals';
import { runningJob } from '../job.fixture.js';

test.each([
  ['keeps its cluster', {}, false],
  ['shuts its cluster down', { shutdownAfterJobFinishes: true }, false],
  ['borrows its cluster', { shutdownAfterJobFinishes: true }, true],
])('the policy suspends a RayJob that %s only if that would stop it', (_, spec, borrows) => {
  const fixture = runningJob();
  Object.assign(fixture.job.spec, spec);
  if (borrows) fixture.select();
  const { whyNoSuspend } = fixture.controls();
  fixture.job.spec.suspend = true;
  const stops = fixture.decide().status?.jobDeploymentStatus === 'Suspending';
  expect(whyNoSuspend === undefined).toBe(stops);
});
