import { expect, test } from '@jest/globals';
import { runningJob } from '../job.fixture.js';

test("a submitter's own PYTHONUNBUFFERED stands", () => {
  const fixture = runningJob();
  fixture.enter('Running');
  const env = [{ name: 'PYTHONUNBUFFERED', value: '' }];
  const submitterPodTemplate = {
    spec: { restartPolicy: 'Never', containers: [{ name: 's', image: 'i', env }] },
  };
  Object.assign(fixture.job.spec, { submissionMode: 'K8sJobMode', submitterPodTemplate });
  const { manifest } = fixture.decide().writes.find(({ kind }) => kind.kind === 'Job');
  const [container] = manifest.spec.template.spec.containers;
  expect(container.env.filter(({ name }) => name === 'PYTHONUNBUFFERED')).toEqual(env);
});
