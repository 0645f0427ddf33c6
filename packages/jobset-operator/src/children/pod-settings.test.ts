import { expect, test } from '@jest/globals';
import { draftOf } from '@headway-k8s/core';
import fc from 'fast-check';
import { jobOf, jobSetOf, replicated } from '../jobset.fixture.js';
import { replacePodSettings } from './pod-settings.js';

const PINNED = {
  annotations: {
    'alpha.jobset.sigs.k8s.io/exclusive-topology': 'rack',
    'alpha.jobset.sigs.k8s.io/node-selector': 'true',
  },
};
const jobWith = (settings) =>
  jobOf(jobSetOf({ replicatedJobs: [replicated('a', settings)] }, { metadata: PINNED }), 'a', 0);

function resumed(job, settings) {
  replacePodSettings(job, replicated('a', settings));
  return job;
}

function unordered(job) {
  const copy = draftOf(job);
  const { spec } = copy.spec.template;
  for (const list of ['tolerations', 'schedulingGates']) {
    spec[list] = (spec[list] ?? []).map((item) => JSON.stringify(item)).sort();
  }
  return copy;
}

const word = fc.constantFrom('a', 'b', 'c', 'constructor');
const map = fc.dictionary(word, word, { noNullPrototype: true });
const settings = fc.record({
  podMetadata: fc.record({ labels: map, annotations: map }),
  pod: fc.record({
    nodeSelector: map,
    tolerations: fc.uniqueArray(word).map((keys) => keys.map((key) => ({ key }))),
    schedulingGates: fc.uniqueArray(word).map((names) => names.map((name) => ({ name }))),
  }),
});

test('a resumed Job is the one that would be created now, whoever created it', () => {
  const property = fc.property(settings, settings, fc.boolean(), (before, after, adopted) => {
    const job = jobWith(before);
    if (adopted) delete job.metadata.annotations['jobset.headway.dev/pod-settings'];
    expect(unordered(resumed(job, after))).toEqual(unordered(jobWith(after)));
  });
  fc.assert(property, { seed: 1 });
});

test('what an admission webhook added to a Job stays', () => {
  const job = jobWith({ pod: { nodeSelector: { flavor: 'spot' } } });
  job.spec.template.spec.nodeSelector.tenant = 'blue';
  job.spec.template.spec.tolerations.push({ key: 'tenant' });
  const { spec } = resumed(job, {}).spec.template;
  expect(spec.nodeSelector).toEqual({
    tenant: 'blue',
    'alpha.jobset.sigs.k8s.io/namespaced-job': 'ns_js-a-0',
  });
  expect(spec.tolerations).toContainEqual({ key: 'tenant' });
});

test("a template cannot overwrite the JobSet's own labels", () => {
  const key = 'jobset.sigs.k8s.io/job-index';
  const job = resumed(jobWith({}), { podMetadata: { labels: { [key]: '7' } } });
  expect(job.spec.template.metadata.labels[key]).toBe('0');
});
