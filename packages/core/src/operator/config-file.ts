import { getCiphers } from 'node:tls';
import Type, { type Static, type TProperties } from 'typebox';
import type { OperatorDefinition } from '../decision/operator.js';
import { parseDuration } from '../input/duration.js';
import { readDocuments } from '../input/streams.js';
import { UserError } from '../input/user-error.js';
import { describeFieldErrors } from '../objects/field-errors.js';
import { isJsonObject } from '../objects/merge-patch.js';
import { withoutNulls } from '../objects/object.js';
import { schemaErrors } from '../objects/schema-errors.js';
import { parseAddress, type Settings } from './settings.js';

const block = <Properties extends TProperties>(properties: Properties) =>
  Type.Optional(Type.Partial(Type.Object(properties), { additionalProperties: false }));
const text = Type.String({ minLength: 1 });
const flag = Type.Boolean();
const positive = Type.Number({ exclusiveMinimum: 0 });

/** The blocks that upstream's operators have in common. The rest of a file is the operator's. */
const SHARED_BLOCKS = {
  namespace: Type.Optional(text),
  featureGates: Type.Optional(Type.Record(Type.String(), flag)),
  webhook: block({
    port: Type.Integer({ minimum: 1, maximum: 65_535 }),
    host: text,
    certDir: text,
  }),
  // Its other fields say which metrics to serve, and are the operator's.
  metrics: Type.Optional(Type.Partial(Type.Object({ bindAddress: text, certDir: text }))),
  health: block({
    healthProbeBindAddress: text,
    readinessEndpointName: text,
    livenessEndpointName: text,
  }),
  leaderElection: block({
    leaderElect: flag,
    leaseDuration: text,
    renewDeadline: text,
    retryPeriod: text,
    resourceLock: Type.Enum(['leases']),
    resourceName: text,
    resourceNamespace: text,
  }),
  internalCertManagement: block({
    enable: flag,
    webhookServiceName: text,
    webhookSecretName: text,
  }),
  clientConnection: block({ qps: positive, burst: positive }),
  controller: block({
    groupKindConcurrency: Type.Record(Type.String(), Type.Integer({ minimum: 1 })),
  }),
  tls: block({
    minVersion: Type.Enum(['VersionTLS12', 'VersionTLS13']),
    cipherSuites: Type.Array(text),
  }),
};
const SharedBlocks = Type.Object(SHARED_BLOCKS);

const UPSTREAM_CERT_DIR = '/tmp/k8s-webhook-server/serving-certs';

/** From the IANA's name, which the file uses, to OpenSSL's. */
function openSslCipher(name: string): string | undefined {
  const converted = name.includes('_WITH_')
    ? name
        .replace(/^TLS_(RSA_)?|WITH_|CBC_|(?<=POLY1305)_SHA256/g, '')
        .replace('AES_', 'AES')
        .replaceAll('_', '-')
    : name;
  return getCiphers().includes(converted.toLowerCase()) ? converted : undefined;
}

function settingsOf(
  file: Static<typeof SharedBlocks>,
  fail: (field: string, message: string) => never,
): Partial<Settings> {
  const { webhook = {}, metrics = {}, health = {}, leaderElection = {}, tls = {} } = file;
  const { internalCertManagement: certificates = {}, clientConnection = {} } = file;
  const parsed = <Value>(
    field: string,
    value: string | undefined,
    parse: (text: string) => Value | undefined,
  ): Value | undefined =>
    value === undefined
      ? undefined
      : (parse(value) ?? fail(field, `${JSON.stringify(value)} is not valid`));
  const path = (name: string | undefined): string | undefined => name?.replace(/^\/?/, '/');
  const concurrencies = Object.values(file.controller?.groupKindConcurrency ?? {});
  const ownCertificates = certificates.enable ?? true;
  if (ownCertificates && webhook.certDir) {
    fail('webhook.certDir', 'is read only when internalCertManagement.enable is false');
  }

  return {
    ownNamespace: file.namespace,
    featureGates: file.featureGates,
    webhookAddress: { host: webhook.host, port: webhook.port ?? 9443 },
    webhookCertDir: ownCertificates ? undefined : (webhook.certDir ?? UPSTREAM_CERT_DIR),
    webhookService: certificates.webhookServiceName,
    webhookSecret: certificates.webhookSecretName,
    metricsAddress: parsed('metrics.bindAddress', metrics.bindAddress, parseAddress),
    metricsCertDir: metrics.certDir,
    healthAddress: parsed(
      'health.healthProbeBindAddress',
      health.healthProbeBindAddress,
      parseAddress,
    ),
    livenessPath: path(health.livenessEndpointName),
    readinessPath: path(health.readinessEndpointName),
    leaderElect: leaderElection.leaderElect,
    leaseMs: parsed('leaderElection.leaseDuration', leaderElection.leaseDuration, parseDuration),
    renewDeadlineMs: parsed(
      'leaderElection.renewDeadline',
      leaderElection.renewDeadline,
      parseDuration,
    ),
    retryMs: parsed('leaderElection.retryPeriod', leaderElection.retryPeriod, parseDuration),
    leaseName: leaderElection.resourceName,
    leaseNamespace: leaderElection.resourceNamespace,
    ...clientConnection,
    // One limit serves every kind.
    workers: concurrencies.length > 0 ? Math.max(...concurrencies) : undefined,
    tls: {
      minVersion: tls.minVersion && (tls.minVersion === 'VersionTLS13' ? 'TLSv1.3' : 'TLSv1.2'),
      ciphers:
        tls.cipherSuites
          ?.map((name) => parsed('tls.cipherSuites', name, openSslCipher))
          .join(':') || undefined,
    },
  };
}

export async function readConfigFile(
  { configVersions = [] }: OperatorDefinition,
  path: string,
): Promise<Partial<Settings>> {
  const fail = (field: string, message: string): never => {
    throw new UserError(`${path}: ${field}: ${message}`);
  };
  if (configVersions.length === 0)
    throw new UserError('--config: this operator takes no configuration file');
  const [document, another] = await readDocuments(path);
  const file = document && withoutNulls(document.value);
  if (another || !isJsonObject(file))
    throw new UserError(`${path}: expected one Configuration document`);

  const { apiVersion, kind, ...rest } = file;
  if (!configVersions.some((version) => version === apiVersion))
    fail('apiVersion', `must be ${configVersions.join(' or ')}`);
  if (kind !== 'Configuration') fail('kind', 'must be Configuration');
  const errors = schemaErrors(SharedBlocks, rest);
  if (errors.length > 0) throw new UserError(`${path}: ${describeFieldErrors(errors)}`);

  const { bindAddress, certDir, ...ownMetrics } = isJsonObject(rest.metrics) ? rest.metrics : {};
  const fields = Object.fromEntries([
    ...Object.entries(rest).filter(([name]) => !Object.hasOwn(SHARED_BLOCKS, name)),
    ...Object.entries(ownMetrics).map(([name, value]) => [`metrics.${name}`, value] as const),
  ]);
  // An operator that takes several versions must know which one it was given.
  const version = configVersions.length > 1 && { apiVersion };
  return { ...settingsOf(rest, fail), fields: { ...version, ...fields } };
}
