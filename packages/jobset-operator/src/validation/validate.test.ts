import { expect, test } from '@jest/globals';
import { ALL_GATES, jobSetOf, NO_GATES, replicated } from '../jobset.fixture.js';
import { readSpec } from '../spec/spec.js';
import { specErrors } from './validate.js';

const EXCLUSIVE = 'alpha.jobset.sigs.k8s.io/exclusive-topology';
const RJ = 'spec.replicatedJobs[0]';
const POD = `${RJ}.template.spec.template.spec`;
const RULE = 'spec.failurePolicy.rules[0]';
const CLAIM = 'spec.volumeClaimPolicies[0].templates';

function faults(fields, metadata, gates = NO_GATES) {
  const jobSet = jobSetOf(fields, { metadata });
  const { spec, errors } = readSpec(jobSet);
  return (errors ?? specErrors(jobSet.metadata, spec, gates)).map(({ field }) => field);
}

const one = (options) => ({ replicatedJobs: [replicated('a', options)] });
const rules = (...items) => ({
  failurePolicy: { rules: items.map((rule) => ({ action: 'FailJobSet', ...rule })) },
});
const after = (name) => ({ dependsOn: [{ name, status: 'Ready' }] });
const gang = one({ replicas: 2, job: { completions: 2, parallelism: 2 } });
const claims = (metadatas, pod) => ({
  ...one({ pod: { containers: [{ volumeMounts: [{ name: 'data' }] }], ...pod } }),
  volumeClaimPolicies: [{ templates: metadatas.map((metadata) => ({ metadata })) }],
});

test.each([
  ['the smallest JobSet', {}],
  [
    'nulls, as YAML and Go clients leave them',
    one({ podMetadata: { labels: null }, pod: { volumes: null } }),
  ],
  ['a Job name of 63 characters', {}, { name: 'j'.repeat(59) }],
  ['a Pod name of 63 characters', gang, { name: 'j'.repeat(51) }],
  ['a work queue', one({ job: { parallelism: 3, completionMode: 'NonIndexed' } })],
  [
    'an empty replicated job beside another',
    { replicatedJobs: [replicated('a', { replicas: 0 }), replicated('b')] },
  ],
  [
    'the last Pod as coordinator',
    { ...gang, coordinator: { replicatedJob: 'a', jobIndex: 1, podIndex: 1 } },
  ],
  ['another manager', { managedBy: 'kueue.x-k8s.io/multikueue' }],
  [
    'RE2 syntax that JavaScript lacks',
    rules({ onJobFailureMessagePatterns: ['(?i)(?P<x>oom)\\z'] }),
  ],
  ['a rule name of 128 characters', rules({ name: 'r'.repeat(128) })],
  ['a mounted claim', claims([{ name: 'data' }])],
])('accepts %s', (...[, spec, metadata]) => {
  expect(faults(spec, metadata)).toEqual([]);
});

test.each([
  ['no replicated jobs', { replicatedJobs: undefined }, 'spec.replicatedJobs'],
  ['no replicas', one({ replicas: 0 }), 'spec.successPolicy'],
  ['negative replicas', one({ replicas: -1 }), `${RJ}.replicas`],
  ['as many Jobs as may be', one({ replicas: 20_000 })],
  ['too many Jobs', one({ replicas: 20_001 }), 'spec.replicatedJobs'],
  [
    'as many Pods as may be',
    one({ replicas: 3, job: { parallelism: 50_000, completions: 50_000 } }),
  ],
  [
    'too many Pods',
    one({ replicas: 3, job: { parallelism: 50_001, completions: 50_001 } }),
    'spec.replicatedJobs',
  ],
  ['a pattern with repeats', rules({ onJobFailureMessagePatterns: ['(\\d{1,3}\\.){3}.{0,1000}'] })],
  [
    'a pattern that grows',
    rules({ onJobFailureMessagePatterns: ['(a?b?c?d?){1000}'] }),
    'spec.failurePolicy.rules',
  ],
  [
    'too many patterns',
    rules({ onJobFailureMessagePatterns: Array(10_001).fill('') }),
    'spec.failurePolicy.rules',
  ],
  ['as many variables as may be', one({ pod: { containers: [{ env: Array(2000).fill({}) }] } })],
  [
    'too many variables',
    one({ pod: { containers: [{ env: Array(2001).fill({}) }] } }),
    `${POD}.containers[0].env`,
  ],
  ['more arguments than that', one({ pod: { containers: [{ args: Array(2001).fill('a') }] } })],
  ['a long Job name', {}, `${RJ}.name`, { name: 'j'.repeat(60) }],
  ['a long Pod name', gang, `${RJ}.name`, { name: 'j'.repeat(52) }],
  ['a name that starts with a digit', {}, `${RJ}.name`, { name: '1js' }],
  ['a name that cannot be a label', { replicatedJobs: [replicated('a-')] }, `${RJ}.name`],
  ['a bad group', one({ groupName: 'A' }), `${RJ}.groupName`],
  ['a bad subdomain', { network: { subdomain: 'a.b' } }, 'spec.network.subdomain'],
  ['parallelism alone', one({ job: { parallelism: 2 } }), `${RJ}.template.spec.completions`],
  ['parallelism as text', one({ job: { parallelism: '2' } }), `${RJ}.template.spec.parallelism`],
  ['an empty template', one({ template: {} }), `${RJ}.template.spec`],
  ['no containers', one({ pod: { containers: [] } }), `${POD}.containers`],
  ['a Pod that always restarts', one({ pod: { restartPolicy: 'Always' } }), `${POD}.restartPolicy`],
  ['a number in a selector', one({ pod: { nodeSelector: { gpu: 1 } } }), `${POD}.nodeSelector.gpu`],
  [
    'a dependency on itself',
    { replicatedJobs: [replicated('a'), replicated('b', after('b'))] },
    'spec.replicatedJobs[1].dependsOn[0].name',
  ],
  [
    'a dependency on a later job',
    { replicatedJobs: [replicated('a', after('b')), replicated('b')] },
    `${RJ}.dependsOn[0].name`,
  ],
  [
    'an unknown success target',
    { successPolicy: { operator: 'Any', targetReplicatedJobs: ['b'] } },
    'spec.successPolicy.targetReplicatedJobs[0]',
  ],
  ['a manager without a domain', { managedBy: 'me' }, 'spec.managedBy'],
  ['a long manager', { managedBy: `a.io/${'m'.repeat(59)}` }, 'spec.managedBy'],
  [
    'InPlaceRestart',
    { failurePolicy: { restartStrategy: 'InPlaceRestart' } },
    'spec.failurePolicy.restartStrategy',
  ],
  ['RestartJob without its gate', rules({ action: 'RestartJob' }), `${RULE}.action`],
  ['a bad rule name', rules({ name: 'a-b' }), `${RULE}.name`],
  ['a long rule name', rules({ name: 'r'.repeat(129) }), `${RULE}.name`],
  [
    'a name that a default repeats',
    rules({ name: 'failurePolicyRule1' }, {}),
    'spec.failurePolicy.rules[1].name',
  ],
  ['an unknown reason', rules({ onJobFailureReasons: ['OOM'] }), `${RULE}.onJobFailureReasons[0]`],
  [
    'an unknown rule target',
    rules({ targetReplicatedJobs: ['b'] }),
    `${RULE}.targetReplicatedJobs[0]`,
  ],
  [
    'a lookahead, which RE2 lacks',
    rules({ onJobFailureMessagePatterns: ['(?=x)'] }),
    `${RULE}.onJobFailureMessagePatterns[0]`,
  ],
  [
    'an unknown coordinator',
    { coordinator: { replicatedJob: 'b' } },
    'spec.coordinator.replicatedJob',
  ],
  [
    'a coordinator without completions',
    { coordinator: { replicatedJob: 'a' } },
    'spec.coordinator.replicatedJob',
  ],
  [
    'a coordinator past the Jobs',
    { ...gang, coordinator: { replicatedJob: 'a', jobIndex: 2 } },
    'spec.coordinator.jobIndex',
  ],
  [
    'a coordinator past the Pods',
    { ...gang, coordinator: { replicatedJob: 'a', podIndex: 2 } },
    'spec.coordinator.podIndex',
  ],
  [
    'a long coordinator address',
    { ...gang, coordinator: { replicatedJob: 'a' } },
    'spec.coordinator',
    { name: 'j'.repeat(30) },
  ],
  ['an unmounted claim', claims([{ name: 'other' }]), `${CLAIM}[0].metadata.name`],
  ['a nameless claim', claims([undefined]), `${CLAIM}[0].metadata.name`],
  ['a repeated claim', claims([{ name: 'data' }, { name: 'data' }]), `${CLAIM}[1].metadata.name`],
  [
    'a long claim name',
    claims([{ name: 'data' }]),
    `${CLAIM}[0].metadata.name`,
    { name: 'j'.repeat(59) },
  ],
  [
    'a claim elsewhere',
    claims([{ name: 'data', namespace: 'x' }]),
    `${CLAIM}[0].metadata.namespace`,
  ],
  [
    'a claim named as a volume',
    claims([{ name: 'data' }], { volumes: [{ name: 'data' }] }),
    `${POD}.volumes[0].name`,
  ],
  [
    'exclusive placement without a leader',
    one({ job: { completionMode: 'NonIndexed' } }),
    `${RJ}.template.spec.completionMode`,
    { annotations: { [EXCLUSIVE]: 'rack' } },
  ],
  [
    'a topology that is no label',
    {},
    `metadata.annotations[${EXCLUSIVE}]`,
    { annotations: { [EXCLUSIVE]: '' } },
  ],
])('refuses %s', (...[, spec, field, metadata]) => {
  expect(faults(spec, metadata)).toEqual([field]);
});

test.each([
  [1024, []],
  [1025, [`${RULE}.action`]],
])('RestartJob with %d replicas is refused at %j', (replicas, expected) => {
  const spec = { ...one({ replicas }), ...rules({ action: 'RestartJob' }) };
  expect(faults(spec, {}, ALL_GATES)).toEqual(expected);
});
