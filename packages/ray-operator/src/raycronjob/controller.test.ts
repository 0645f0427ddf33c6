import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import { given, settingsWith } from '../cluster.fixture.js';
import { jobSettingsOf } from '../settings/job.js';
import { cronJobController } from './controller.js';

test("KubeRay v1.8's jobTemplate.spec is refused by name", () => {
  const { decide } = cronJobController(jobSettingsOf(given(), settingsWith()));
  const cron = {
    metadata: { name: 'a' },
    spec: { schedule: '@daily', jobTemplate: { spec: {} } },
  };
  expect(decide(cron, viewOf()).outcome.message).toContain(
    'spec.jobTemplate.spec: is not supported',
  );
});
