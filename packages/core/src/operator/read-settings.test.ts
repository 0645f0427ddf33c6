import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test } from '@jest/globals';
import { ConfigMap, Node } from '../objects/built-in-kinds.js';
import { instanceOf } from './instance.js';
import { readSettings } from './read-settings.js';

const folder = mkdtempSync(join(tmpdir(), 'headway-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => delete process.env.HEADWAY_LEADER_ELECT);

const definition = {
  name: 'test',
  description: '',
  configVersions: ['config.example/v1'],
  flags: [{ name: 'tidy', takes: 'true|false', help: '' }],
  flagFields: { rate: 'qps', only: 'namespace', isTidy: 'tidy' },
};

function withFile(body, ...flags) {
  const path = join(folder, 'config.yaml');
  writeFileSync(path, `apiVersion: config.example/v1\nkind: Configuration\n${body}`);
  return readSettings(definition, ['--config', path, ...flags]);
}

test.each([
  [['--leader-elect'], { leaderElect: true }],
  [['--leader-elect=false'], { leaderElect: false }],
  [['--metrics-bind-address=0'], { metricsAddress: 'off' }],
  [['--health-probe-bind-address', '[::1]:81'], { healthAddress: { host: '::1', port: 81 } }],
  [['--zap-log-level=3', '--zap-encoder=console'], { logLevel: 'debug', logFormat: 'text' }],
  [['--feature-gates=A=true, B=false'], { featureGates: { A: true, B: false } }],
  [['--webhook-server-port=9'], { webhookAddress: { host: undefined, port: 9 } }],
  [['--controller-threads=2', '--leader-election-id=lock'], { workers: 2, leaseName: 'lock' }],
  [['--audit-interval=0'], { auditMs: 0 }],
  [['--metrics-addr=0', '--qps=5', '--burst=7'], { metricsAddress: 'off', qps: 5, burst: 7 }],
  [
    ['--enable-leader-election=false', '--watch-namespace=a'],
    { leaderElect: false, namespace: 'a' },
  ],
])('flags %j', async (flags, expected) => {
  expect(await readSettings(definition, flags)).toMatchObject(expected);
});

test('an empty --watch-namespace means all', async () => {
  expect((await readSettings(definition, ['--watch-namespace='])).namespace).toBeUndefined();
});

test('a field that stands for a flag is read as that flag, and gives way to it', async () => {
  const file = 'rate: 5\nonly: ""\nisTidy: false\nown: 1';
  const { qps, namespace, flags, fields } = await withFile(file);
  expect([qps, namespace, flags, fields]).toEqual([5, undefined, { tidy: ['false'] }, { own: 1 }]);
  expect(await withFile(file, '--qps=9', '--tidy')).toMatchObject({
    qps: 9,
    flags: { tidy: ['true'] },
  });
});

test('a flag wins over the environment, which wins over the file', async () => {
  const file = 'leaderElection: {leaderElect: false}';
  expect((await withFile(file)).leaderElect).toBe(false);
  process.env.HEADWAY_LEADER_ELECT = 'true';
  expect((await withFile(file)).leaderElect).toBe(true);
  process.env.HEADWAY_LEADER_ELECT = 'false';
  expect((await withFile('')).leaderElect).toBe(false);
  expect((await withFile(file, '--leader-elect')).leaderElect).toBe(true);
});

test('the shared blocks are honoured, and the rest goes to the operator', async () => {
  const settings = await withFile(`
webhook: {port: 1, host: h, certDir: /certs}
internalCertManagement: {enable: false}
metrics:
health: {readinessEndpointName: ready}
leaderElection: {leaseDuration: 1m, resourceName: lock}
clientConnection: {qps: 5, burst: 7}
tls:
  minVersion: VersionTLS13
  cipherSuites: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, TLS_AES_256_GCM_SHA384]
featureGates: {TLSOptions: true, Own: true}
own: {field: 1}`);
  expect(settings).toMatchObject({
    webhookAddress: { host: 'h', port: 1 },
    webhookCertDir: '/certs',
    readinessPath: '/ready',
    leaseMs: 60_000,
    leaseName: 'lock',
    qps: 5,
    burst: 7,
    tls: {
      minVersion: 'TLSv1.3',
      ciphers: 'ECDHE-ECDSA-AES128-GCM-SHA256:ECDHE-RSA-CHACHA20-POLY1305:TLS_AES_256_GCM_SHA384',
    },
  });
  expect([settings.fields, settings.featureGates]).toEqual([{ own: { field: 1 } }, { Own: true }]);
});

test('a field of the metrics block that the runtime does not read goes to the operator', async () => {
  const { metricsAddress, fields } = await withFile('metrics: {bindAddress: "0", more: true}');
  expect([metricsAddress, fields]).toEqual(['off', { 'metrics.more': true }]);
});

test.each([
  ['webhook: {prot: 1}', 'webhook.prot: is not a supported field'],
  ['webhook: {port: "1"}', 'webhook.port: must be integer'],
  [
    'leaderElection: {resourceLock: configmaps}',
    'leaderElection.resourceLock: must be one of leases',
  ],
  ['leaderElection: {leaseDuration: soon}', 'leaderElection.leaseDuration: "soon" is not valid'],
  ['leaderElection: {leaseDuration: 5s}', 'lease duration > renew deadline'],
  ['tls: {cipherSuites: [ROT13]}', 'tls.cipherSuites: "ROT13" is not valid'],
  ['tls: {minVersion: VersionTLS13}\nfeatureGates: {TLSOptions: false}', 'TLSOptions is off'],
  ['---\nmore: 1', 'expected one Configuration document'],
])('%j is refused', async (body, message) => {
  await expect(withFile(body)).rejects.toThrow(message);
});

test.each([
  [ConfigMap, [], 'lock'],
  [ConfigMap, ['--namespace=team'], 'team.lock'],
  [Node, ['--namespace=team'], 'lock'],
])(
  'the Lease is named for a share of the work only if it can be shared (%#)',
  async (kind, flags, name) => {
    const operator = {
      ...definition,
      leaseName: 'lock',
      build: () => ({ controllers: [{ kind }] }),
    };
    expect(instanceOf(operator, await readSettings(operator, flags), 'system').lease).toEqual({
      name,
      namespace: 'system',
    });
  },
);
