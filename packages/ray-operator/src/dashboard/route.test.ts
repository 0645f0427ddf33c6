import { expect, test } from '@jest/globals';
import { BY_PROXY, BY_SERVICE, dashboardBase, routeFault } from './route.js';

const head = {
  namespace: 'ml',
  cluster: 'a',
  service: 'a-svc',
  host: 'a-svc.ml.svc.local',
  port: 8265,
  podIP: '10.0.0.1',
};

test.each([
  [BY_SERVICE, {}, 'http://a-svc.ml.svc.local:8265'],
  [BY_PROXY, {}, '/api/v1/namespaces/ml/services/a-svc:dashboard/proxy'],
  [
    BY_PROXY,
    { service: '../pods/x' },
    '/api/v1/namespaces/ml/services/..%2Fpods%2Fx:dashboard/proxy',
  ],
  ['http://{podIP}:{port}/', {}, 'http://10.0.0.1:8265'],
  ['http://{podIP}:{port}', { podIP: 'fd00::1' }, 'http://[fd00::1]:8265'],
  ['http://{podIP}:{port}', { podIP: undefined }, undefined],
])('%s with %j', (route, change, base) => {
  expect(dashboardBase(route, { ...head, ...change })).toBe(base);
});

test.each([
  ['https://ray.example.com/{namespace}/{cluster}', undefined],
  ['http://{pod}:{port}', expect.stringContaining('{pod} is not one of')],
  ['{podIP}:{port}', expect.stringContaining('http or https')],
  ['http://{host}?a=b', expect.stringContaining('no query')],
])('the route %s', (route, fault) => {
  expect(routeFault(route)).toEqual(fault);
});
