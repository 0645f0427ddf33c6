import { expect, test } from '@jest/globals';
import { obstacleTo } from './network-policies.js';

const endpoint = (namespace, app) => ({
  namespace,
  namespaceLabels: { name: namespace },
  labels: { app },
});
const traffic = {
  from: endpoint('system', 'ours'),
  to: endpoint('team', 'head'),
  port: { number: 8265, name: 'dashboard' },
};
const pods = (app) => ({ podSelector: { matchLabels: { app } } });
const namespace = (name) => ({ namespaceSelector: { matchLabels: { name } } });
const policy = (spec, namespace = 'team') => ({
  metadata: { namespace },
  spec: { podSelector: {}, policyTypes: ['Ingress'], ...spec },
});
const letting = (rule) => [policy({ ingress: [rule] })];

function verdictOf(side, policies) {
  const obstacle = obstacleTo(traffic, side, policies);
  return obstacle ? (obstacle.isCertain ? 'shut' : 'unsure') : 'open';
}

// prettier-ignore
test.each([
  [[], 'open'],
  [[policy({})], 'shut'],
  [[policy({}, 'other')], 'open'],
  [[policy(pods('worker'))], 'open'],
  [[policy({ policyTypes: ['Egress'] })], 'open'],
  [[policy({}), ...letting({})], 'open'],
  [letting({ from: [pods('ours')] }), 'shut'],
  [letting({ from: [namespace('system')] }), 'open'],
  [letting({ from: [{ ...namespace('system'), ...pods('kuberay') }] }), 'shut'],
  [letting({ from: [{ namespaceSelector: {}, ...pods('ours') }] }), 'open'],
  [letting({ from: [{ ipBlock: { cidr: '10.0.0.0/8' } }] }), 'unsure'],
  [letting({ ports: [{ port: 6379 }] }), 'shut'],
  [letting({ ports: [{ port: 8000, endPort: 9000 }] }), 'open'],
  [letting({ ports: [{ port: 'dashboard' }] }), 'open'],
  [letting({ ports: [{ port: 8265, protocol: 'UDP' }] }), 'shut'],
])('under %j, the way in is %s', (policies, verdict) => {
  expect(verdictOf('Ingress', policies)).toBe(verdict);
});

test.each([
  [[], 'shut'],
  [[{ to: [namespace('system')] }], 'shut'],
  [[{ to: [namespace('team')] }], 'open'],
])('under the egress rules %j, the way out is %s', (egress, verdict) => {
  expect(verdictOf('Egress', [policy({ policyTypes: ['Egress'], egress }, 'system')])).toBe(
    verdict,
  );
});
