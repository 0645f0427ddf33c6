import { expect, test } from '@jest/globals';
import { draftOf, Job } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { batchJobKind } from '@headway-k8s/jobs';
import fc from 'fast-check';
import { condition, flavor, podSet, SEEDED, stored, workload } from '../../objects.fixture.js';
import { applyAdmission } from './inject.js';
import { restored } from './restore.js';
import { ADDED_ANNOTATION } from './start-record.js';

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
// Each key has one value, so additions overlap with the job's own but never contradict them.
const map = maybe(
  fc
    .subarray(['a', 'b', 'constructor'], { minLength: 1 })
    .map((keys) => Object.fromEntries(keys.map((key) => [key, key]))),
);
const tolerations = maybe(
  fc.subarray([{ key: 'a' }, { key: 'b', operator: 'Exists' }, { key: 'c', novel: [1] }], {
    minLength: 1,
  }),
);
const parts = fc.record({ labels: map, annotations: map, nodeSelector: map, tolerations });

test('whatever a flavor, a check and a smaller size add to a job, restoring it takes out just that', () => {
  fc.assert(
    fc.property(
      parts,
      parts,
      parts,
      fc.integer({ min: 1, max: 4 }),
      (own, nodes, update, count) => {
        const { labels, annotations, ...spec } = own;
        const metadata = (labels ?? annotations) && { labels, annotations };
        const job = draftOf(
          stored(Job, 'j', {
            metadata: { annotations: { 'kueue.x-k8s.io/job-min-parallelism': '1' } },
            spec: { parallelism: 4, template: { metadata, spec: { containers: [], ...spec } } },
          }),
        );
        const status = {
          conditions: [condition('QuotaReserved', 'True')],
          admission: {
            clusterQueue: 'pool',
            podSetAssignments: [{ name: 'main', count, flavors: { cpu: 'a' } }],
          },
          admissionChecks: [{ name: 'c', podSetUpdates: [{ name: 'main', ...update }] }],
        };
        const admitted = workload('w', [{ ...podSet({}, { count: 4 }), minCount: 1 }], { status });
        const view = viewOf([
          flavor('a', { nodeLabels: nodes.nodeSelector, tolerations: nodes.tolerations }),
        ]);

        const started = draftOf(job);
        expect(applyAdmission(batchJobKind, started, admitted, view)).toBeUndefined();
        expect(started.spec.parallelism).toBe(count);
        expect({ ...started.spec.template.spec.nodeSelector }).toEqual({
          ...own.nodeSelector,
          ...nodes.nodeSelector,
          ...update.nodeSelector,
        });
        expect(draftOf(restored(batchJobKind, started, []))).toEqual(job);
      },
    ),
    SEEDED,
  );
});

test.each([{ metadata: 'a' }, { spec: 7 }, { spec: { tolerations: 'a' } }])(
  'a template that was edited to %j since the start is left so',
  (template) => {
    const added = { main: { nodeSelector: ['a'], tolerations: [{ key: 'a' }] } };
    const metadata = { annotations: { [ADDED_ANNOTATION]: JSON.stringify(added) } };
    const job = stored(Job, 'j', { metadata, spec: { template } });
    expect(restored(batchJobKind, job, []).spec.template).toEqual(template);
  },
);
