import { describe, expect, test } from '@jest/globals';
import { environmentOf, expand } from './environment.js';

test.each([
  ['$(A)-$(A)', '1-1'],
  ['$$(A)', '$(A)'],
  ['$$$(A)', '$1'],
  ['$(MISSING) $A $(A $', '$(MISSING) $A $(A $'],
  ['$(NESTED)', '$(A)'],
  ['[$(EMPTY)]', '[]'],
])('%s expands to %s', (text, expanded) => {
  expect(expand(text, new Map(Object.entries({ A: '1', NESTED: '$(A)', EMPTY: '' })))).toBe(
    expanded,
  );
});

describe('a variable', () => {
  const resources = {
    requests: { cpu: '1500m' },
    limits: { memory: '1e3', 'hugepages-2Mi': '1Ei' },
  };
  const context = {
    pod: { metadata: { namespace: 'ns', labels: { 'a/b': 'c' } }, spec: { containers: [] } },
    podIP: '10.244.0.9',
    capacity: { cpu: '256' },
    configMap: async (name) => (name === 'map' ? { data: { key: '$(A)', empty: '' } } : undefined),
    secret: async () => undefined,
  };
  const valueOf = async (valueFrom) =>
    (
      await environmentOf(
        {
          resources,
          env: [
            { name: 'A', value: '1' },
            { name: 'V', valueFrom },
          ],
        },
        context,
      )
    ).get('V');

  test.each([
    [{ fieldRef: { fieldPath: "metadata.labels['a/b']" } }, 'c'],
    [{ fieldRef: { fieldPath: "metadata.annotations['constructor']" } }, ''],
    [{ fieldRef: { fieldPath: 'status.podIP' } }, '10.244.0.9'],
    [{ resourceFieldRef: { resource: 'requests.cpu', divisor: '0' } }, '2'],
    [{ resourceFieldRef: { resource: 'requests.cpu', divisor: '1m' } }, '1500'],
    [{ resourceFieldRef: { resource: 'requests.memory' } }, '0'],
    [{ resourceFieldRef: { resource: 'limits.cpu' } }, '256'],
    [{ resourceFieldRef: { resource: 'limits.memory', divisor: '1k' } }, '1'],
    [{ resourceFieldRef: { resource: 'limits.hugepages-2Mi' } }, '1152921504606846976'],
    [{ configMapKeyRef: { name: 'map', key: 'key' } }, '$(A)'],
    [{ configMapKeyRef: { name: 'map', key: 'empty' } }, ''],
    [{ secretKeyRef: { name: 'none', key: 'key', optional: true } }, undefined],
  ])('from %j is %j', async (source, value) => {
    expect(await valueOf(source)).toBe(value);
  });

  test.each([
    [
      { configMapKeyRef: { name: 'map', key: 'other' } },
      "couldn't find key other in ConfigMap ns/map",
    ],
    [{ secretKeyRef: { name: 'none', key: 'key' } }, 'secret "none" not found'],
    [{ fileKeyRef: {} }, 'env V: the local node cannot read fileKeyRef'],
  ])('from %j keeps the container waiting', async (source, message) => {
    await expect(valueOf(source)).rejects.toMatchObject({
      reason: 'CreateContainerConfigError',
      message,
    });
  });
});
