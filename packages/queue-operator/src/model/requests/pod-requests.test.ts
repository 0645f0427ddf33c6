import { describe, expect, test } from '@jest/globals';
import { LimitRange, writeAmounts } from '@headway-k8s/core';
import fc from 'fast-check';
import { podSet, SEEDED, stored } from '../../objects.fixture.js';
import { effectiveRequests, limitRules } from './pod-requests.js';
import { readPodShape } from './pod-shape.js';
import { readShape, shapeKey } from './shape.js';

const asking = (cpu, more = {}) => ({ resources: { requests: { cpu } }, ...more });
const limited = (cpu) => ({ resources: { limits: { cpu } } });
const sidecar = (cpu) => asking(cpu, { restartPolicy: 'Always' });
const range = (name, ...limits) => stored(LimitRange, name, { spec: { limits } });

function charge(spec, ranges = []) {
  const errors = [];
  const result = effectiveRequests(readPodShape({ spec }, 'template', errors), limitRules(ranges));
  expect(errors).toEqual([]);
  return { ...result, requests: writeAmounts(result.requests) };
}

describe('a Pod is charged', () => {
  test.each([
    ['nothing without requests', { containers: [{}] }, {}],
    ['the sum of its containers', { containers: [asking('100m'), asking(0.2)] }, { cpu: '300m' }],
    [
      'a limit where it has no request',
      { containers: [{ resources: { requests: { cpu: 1 }, limits: { cpu: 2, memory: '1Gi' } } }] },
      { cpu: '1', memory: '1Gi' },
    ],
    [
      'its largest init container',
      { containers: [asking(1)], initContainers: [asking(3), asking(2)] },
      { cpu: '3' },
    ],
    [
      'an init container with the sidecars before it, and the overhead',
      {
        containers: [asking(1), asking(2)],
        initContainers: [sidecar(1), asking(5)],
        overhead: { cpu: '250m' },
      },
      { cpu: '6250m' },
    ],
    [
      'an init container without the sidecars after it',
      { containers: [asking(1), asking(2)], initContainers: [asking(5), sidecar(1)] },
      { cpu: '5' },
    ],
    [
      'its own request in place of its containers, but only for cpu, memory and huge pages',
      {
        containers: [{ resources: { requests: { cpu: 1, 'example.com/gpu': 1 } } }],
        resources: { requests: { cpu: 4, 'example.com/gpu': 8 } },
      },
      { cpu: '4', 'example.com/gpu': '1' },
    ],
    [
      'nothing for nulls',
      { containers: [{ resources: null }, asking(null)], nodeSelector: null },
      {},
    ],
  ])('%s', (_, spec, expected) => {
    expect(charge(spec)).toEqual({ requests: expected, violations: [] });
  });

  test('the defaults of the first LimitRange that names each resource', () => {
    const ranges = [
      range('b', { type: 'Container', defaultRequest: { cpu: 9, memory: '1Mi' } }),
      range('a', {
        type: 'Container',
        defaultRequest: { cpu: 2 },
        default: { 'ephemeral-storage': '1Gi' },
      }),
    ];
    expect(charge({ containers: [{}, asking(1)] }, ranges).requests).toEqual({
      cpu: '3',
      memory: '2Mi',
      'ephemeral-storage': '2Gi',
    });
  });

  test.each([
    ['its own limit, above the default request', { containers: [limited(3)] }, '3'],
    ['its own limit, below the default request', { containers: [limited('500m')] }, '500m'],
    ['its Pod-level limit', { containers: [{}], ...limited(4) }, '4'],
    ['less than that if a container asks', { containers: [asking(2)], ...limited(4) }, '2'],
  ])('%s', (_, spec, cpu) => {
    const ranges = [range('r', { type: 'Container', defaultRequest: { cpu: 1 } })];
    expect(charge(spec, ranges)).toEqual({ requests: { cpu }, violations: [] });
  });

  test('the most that its containers ask for at any one time', () => {
    const millis = fc.nat(5000);
    const inits = fc.array(fc.record({ cpu: millis, isSidecar: fc.boolean() }), { maxLength: 5 });
    fc.assert(
      fc.property(fc.array(millis, { minLength: 1, maxLength: 4 }), inits, (main, init) => {
        let running = 0;
        let peak = 0;
        for (const { cpu, isSidecar } of init) {
          peak = Math.max(peak, running + cpu);
          if (isSidecar) running += cpu;
        }
        peak = Math.max(
          peak,
          main.reduce((a, b) => a + b, running),
        );
        const spec = {
          containers: main.map((cpu) => asking(`${cpu}m`)),
          initContainers: init.map(({ cpu, isSidecar }) =>
            (isSidecar ? sidecar : asking)(`${cpu}m`),
          ),
        };
        const { requests } = effectiveRequests(readPodShape({ spec }, '', []), []);
        expect(requests.get('cpu')).toBe(BigInt(peak) * 1_000_000n);
      }),
      SEEDED,
    );
  });
});

test.each([
  [
    { resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } },
    [],
    'containers[0] has cpu requests above its limit',
  ],
  [
    asking(3),
    [{ type: 'Container', max: { cpu: 2 } }],
    'containers[0] has cpu above the maximum of LimitRange r',
  ],
  [
    asking(1),
    [{ type: 'Container', min: { cpu: 2 } }],
    'containers[0] has cpu below the minimum of LimitRange r',
  ],
  [
    asking(3),
    [{ type: 'Pod', max: { cpu: 2 } }],
    'the Pod has cpu above the maximum of LimitRange r',
  ],
  [
    { resources: { requests: { cpu: 1 }, limits: { cpu: 3 } } },
    [{ type: 'Pod', max: { cpu: 2 } }],
    'the Pod has cpu above the maximum of LimitRange r',
  ],
  [
    { resources: { requests: { cpu: 1 }, limits: { cpu: 3 } } },
    [{ type: 'Container', maxLimitRequestRatio: { cpu: '2500m' } }],
    'containers[0] has cpu above the maxLimitRequestRatio of LimitRange r',
  ],
])('a Pod that could not be created is told why: %j %j', (container, limits, violation) => {
  expect(charge({ containers: [container] }, [range('r', ...limits)]).violations).toEqual([
    violation,
  ]);
});

test("a LimitRange's maximum for a Pod leaves out its overhead", () => {
  const spec = { containers: [limited(2)], overhead: { cpu: 1 } };
  expect(charge(spec, [range('r', { type: 'Pod', max: { cpu: 2 } })])).toEqual({
    requests: { cpu: '3' },
    violations: [],
  });
});

describe('a template that nobody checked', () => {
  test.each([
    [{ containers: [asking('lots')] }, 't.spec.containers[0].resources.requests[cpu]'],
    [{ containers: [asking('-1')] }, 't.spec.containers[0].resources.requests[cpu]'],
    [
      { containers: [{ resources: { limits: { pods: 1 } } }] },
      't.spec.containers[0].resources.limits[pods]',
    ],
    [{ containers: 'busybox' }, 't.spec.containers'],
    [{ containers: [{ resources: [] }] }, 't.spec.containers[0].resources'],
    [{ nodeSelector: { gpu: true } }, 't.spec.nodeSelector[gpu]'],
    [
      { resourceClaims: [{ name: 'gpu', resourceClaimName: 'shared' }] },
      't.spec.resourceClaims[0].resourceClaimName',
    ],
  ])('%j is refused at its field', (spec, field) => {
    const errors = [];
    readPodShape({ spec }, 't', errors);
    expect(errors.map((error) => error.field)).toEqual([field]);
  });

  test('gives a shape whatever it holds', () => {
    const key = fc.constantFrom(
      'spec',
      'containers',
      'initContainers',
      'resources',
      'requests',
      'cpu',
      'tolerations',
      'nodeSelector',
      'metadata',
      '__proto__',
    );
    const { junk } = fc.letrec((tie) => ({
      junk: fc.oneof(
        { maxDepth: 6 },
        fc.jsonValue({ maxDepth: 1 }),
        fc.array(tie('junk'), { maxLength: 2 }),
        fc.dictionary(key, tie('junk'), { maxKeys: 4 }),
      ),
    }));
    fc.assert(
      fc.property(fc.dictionary(key, junk), (spec) => {
        const shape = readShape({
          spec: { podSets: [{ name: 'main', count: 1, template: { spec } }] },
        });
        expect(shapeKey(shape)).toContain('"main"');
      }),
      SEEDED,
    );
  });
});

describe('shapes', () => {
  const keyOf = (set) => shapeKey(readShape({ spec: { podSets: [set] } }));
  const base = podSet({ cpu: 0.5, memory: '1Gi' }, { tolerations: [{ key: 'a', novel: 1 }] });

  test('are the same however a CRD spells, defaults or prunes the template', () => {
    const respelled = podSet(
      { memory: '1024Mi', cpu: '500m' },
      { tolerations: [{ key: 'a', operator: 'Equal' }] },
    );
    respelled.template.spec.containers[0].ports = [{ containerPort: 80, protocol: 'TCP' }];
    expect(keyOf(respelled)).toBe(keyOf(base));
  });

  test.each([
    ['count', { ...base, count: 2 }],
    ['requests', podSet({ cpu: '501m', memory: '1Gi' }, { tolerations: [{ key: 'a' }] })],
    ['tolerations', podSet({ cpu: 0.5, memory: '1Gi' })],
    [
      'nodeSelector',
      podSet(
        { cpu: 0.5, memory: '1Gi' },
        { tolerations: [{ key: 'a' }], nodeSelector: { a: 'b' } },
      ),
    ],
  ])('differ by %s', (_, other) => {
    expect(keyOf(other)).not.toBe(keyOf(base));
  });
});
