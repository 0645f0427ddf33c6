import { expect, test } from '@jest/globals';
import { clusterWith, settingsWith } from '../../cluster.fixture.js';
import { headServiceOf } from './services.js';

const serviceOf = (options) => headServiceOf(clusterWith(options), settingsWith());

// prettier-ignore
test.each([
  [{}, ['client:10001', 'dashboard:8265', 'gcs-server:6379', 'metrics:8080', 'serve:8000']],
  [{ main: { ports: [{ name: 'z', containerPort: 1 }, { containerPort: 2 }] } }, ['2-port:2', 'metrics:8080', 'z:1']],
  [{ main: { ports: [{ name: 'metrics', containerPort: 1 }] } }, ['metrics:1']],
  [{ main: { ports: [{ name: 'web', containerPort: 8080 }] } }, ['web:8080']],
  [{ main: { ports: [{ name: 'a', containerPort: 1 }] }, headService: { spec: { ports: [{ name: 'a', port: 80 }] } } }, ['a:80', 'metrics:8080']],
])('the head %j has the ports %j', (head, ports) => {
  expect(serviceOf({ head }).spec.ports.map(({ name, port }) => `${name}:${port}`)).toEqual(ports);
});

test.each([
  [{ serviceType: 'ClusterIP' }, ['ClusterIP', 'None']],
  [{ serviceType: 'NodePort' }, ['NodePort', undefined]],
  [{ headService: {} }, [undefined, undefined]],
  [
    { serviceType: 'NodePort', headService: { spec: { type: 'LoadBalancer' } } },
    ['LoadBalancer', undefined],
  ],
])('the head %j has the type and address %j', (head, expected) => {
  const { type, clusterIP } = serviceOf({ head }).spec;
  expect([type, clusterIP]).toEqual(expected);
});

test("the selector follows the labels that the head's template overrides", () => {
  const labels = { 'app.kubernetes.io/created-by': 'me', other: 'x' };
  const { selector } = serviceOf({
    head: { metadata: { labels }, headService: { spec: { selector: { own: 'x' } } } },
  }).spec;
  expect(selector).toEqual({
    'app.kubernetes.io/created-by': 'me',
    'app.kubernetes.io/name': 'kuberay',
    'ray.io/cluster': 'c',
    'ray.io/identifier': 'c-head',
    'ray.io/node-type': 'head',
  });
});
