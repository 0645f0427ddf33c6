import { expect, test } from '@jest/globals';
import { updateErrors } from '../admission.js';
import { ALL_GATES, jobSetOf, NO_GATES, replicated } from '../jobset.fixture.js';

const JOB = 'spec.replicatedJobs[0].template.spec';
const POD = `${JOB}.template.spec`;

const one = (options, suspend) => ({ replicatedJobs: [replicated('a', options)], suspend });
const main = (fields) => one({ pod: { containers: [{ name: 'main', ...fields }] } });
const sized = (parallelism, completions = parallelism) =>
  one({ job: { parallelism, completions } });
const placed = {
  podMetadata: { labels: { a: 'b' }, annotations: { c: 'd' } },
  pod: { nodeSelector: { e: 'f' }, tolerations: [{ key: 'g' }], schedulingGates: [{ name: 'h' }] },
};

const faults = (before, after, gates = NO_GATES, status) =>
  updateErrors(jobSetOf(before, { status }), jobSetOf(after), gates).map(({ field }) => field);

test.each([
  ['editing and resuming in one write', one({}, true), one(placed, false)],
  ['suspending and restoring in one write', one(placed, false), one({}, true)],
  ['a new TTL', {}, { ttlSecondsAfterFinished: 5 }],
  [
    'applying a manifest that lacks the defaults',
    one({ replicas: 1, job: { completionMode: 'Indexed' } }),
    one({}),
  ],
  ['empty objects that a Go client adds', main({}), main({ resources: {} })],
  [
    'zero values that a Go client drops',
    main({ tty: false, env: [{ name: 'A', value: '' }] }),
    main({ env: [{ name: 'A' }] }),
  ],
  [
    'quantities that a Go client rewrites',
    main({ resources: { limits: { cpu: 0.5, memory: '1024Mi', gpu: 1000 } } }),
    main({ resources: { limits: { cpu: '500m', memory: '1Gi', gpu: '1k' } } }),
  ],
  [
    'suspending a JobSet that got in invalid',
    { managedBy: 'me' },
    { managedBy: 'me', suspend: true },
  ],
])('allows %s', (_, before, after) => {
  expect(faults(before, after)).toEqual([]);
});

test.each([
  [
    'a selector while running',
    one({}),
    one({ pod: { nodeSelector: { e: 'f' } } }),
    `${POD}.nodeSelector.e`,
  ],
  [
    'an image while suspended',
    { ...main({ image: 'a' }), suspend: true },
    main({ image: 'b' }),
    `${POD}.containers[0].image`,
  ],
  [
    'a quantity',
    main({ resources: { limits: { memory: '1G' } } }),
    main({ resources: { limits: { memory: '1Gi' } } }),
    `${POD}.containers[0].resources.limits.memory`,
  ],
  [
    'text that looks like a quantity',
    main({ args: ['1000m'] }),
    main({ args: ['1'] }),
    `${POD}.containers[0].args[0]`,
  ],
  [
    'dropping an empty argument',
    main({ args: ['a', ''] }),
    main({ args: ['a'] }),
    `${POD}.containers[0].args`,
  ],
  ['dropping backoffLimit 0', one({ job: { backoffLimit: 0 } }), one({}), `${JOB}.backoffLimit`],
  ['replicas', one({}), one({ replicas: 2 }), 'spec.replicatedJobs[0].replicas'],
  [
    'another replicated job',
    {},
    { replicatedJobs: [replicated('a'), replicated('b')] },
    'spec.replicatedJobs',
  ],
  ['a manager', {}, { managedBy: 'a.io/b' }, 'spec.managedBy'],
  ['removing the network', { network: { subdomain: 's' } }, {}, 'spec.network.subdomain'],
  ['removing an empty failure policy', { failurePolicy: {} }, {}, 'spec.failurePolicy'],
  [
    'a coordinator that is not there',
    {},
    { coordinator: { replicatedJob: 'b' } },
    'spec.coordinator.replicatedJob',
  ],
  [
    'junk while suspended',
    one({}, true),
    one({ pod: { tolerations: 'all' } }, true),
    `${POD}.tolerations`,
  ],
  ['a size without the gate', sized(2), sized(3), `${JOB}.parallelism`],
])('refuses %s', (_, before, after, field) => {
  expect(faults(before, after)).toEqual([field]);
});

test.each([
  [sized(3), undefined, 0],
  [sized(3, 2), undefined, 1],
  [sized(0), undefined, 1],
  [sized(3), { conditions: [{ type: 'Completed', status: 'True' }] }, 1],
])('with ElasticJobSet, resize %# gives the right number of errors', (after, status, errors) => {
  expect(faults(sized(2), after, ALL_GATES, status)).toHaveLength(errors);
});
