import { expect, test } from '@jest/globals';
import { lookUp } from './dns.js';

const specs = {
  front: { clusterIP: '10.96.0.7' },
  team: { clusterIP: 'None' },
  alias: { externalName: 'front.ns.svc.cluster.local' },
  loop: { externalName: 'loop.ns.svc.cluster.local' },
};
const services = {
  get: ({ namespace, name }) =>
    namespace === 'ns' && specs[name] ? { spec: specs[name] } : undefined,
  endpointsOf: () => [{ address: '10.244.0.2', hostname: 'leader' }, { address: '10.244.0.3' }],
};

test.each([
  ['front.ns.svc.cluster.local', ['10.96.0.7']],
  ['FRONT.ns.svc.Cluster.Local', ['10.96.0.7']],
  ['team.ns.svc.cluster.local', ['10.244.0.2', '10.244.0.3']],
  ['leader.team.ns.svc.cluster.local', ['10.244.0.2']],
  ['10-244-0-3.team.ns.svc.cluster.local', ['10.244.0.3']],
  ['10-244-0-9.ns.pod.cluster.local', ['10.244.0.9']],
  ['alias.ns.svc.cluster.local', ['front.ns.svc.cluster.local', '10.96.0.7']],
  ['nobody.team.ns.svc.cluster.local', undefined],
  ['x.leader.team.ns.svc.cluster.local', undefined],
  ['front.other.svc.cluster.local', undefined],
  ['svc.cluster.local', undefined],
  ['example.com', undefined],
])('%s is %j', (name, answers) => {
  expect(lookUp(name, services)?.map(({ data }) => data)).toEqual(answers);
});

test('an alias for itself ends with no address', () => {
  expect(lookUp('loop.ns.svc.cluster.local', services).filter(({ type }) => type === 'A')).toEqual(
    [],
  );
});
