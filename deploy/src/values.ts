// A chart's values: one schema gives both `values.schema.json` and the commented `values.yaml`.
import type { OwnFlag } from '@headway-k8s/core';
import { definitionOf, plainHelp, SHARED_FLAGS } from '@headway-k8s/core/internal';
import { Document, Pair, YAMLMap } from 'yaml';
import type { Packaging } from './operators.js';

interface Schema {
  readonly description?: string;
  readonly default?: unknown;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly [keyword: string]: unknown;
}

export function isSetByChart(flag: string): boolean {
  const whole =
    /^(kubeconfig|context|config|feature-gates|leader-elect|register-webhooks|shutdown-delay)$/;
  return (
    whole.test(flag) ||
    /^(health|metrics|webhook)-|leader-election|namespace$|observe-only/.test(flag)
  );
}

const ANY_NAMESPACE = '^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)?$';

const hasDefault = (schema: Schema): boolean =>
  'default' in schema || Object.values(schema.properties ?? {}).some(hasDefault);

/** What has a default is required, so that a `null` cannot take it from under a template. */
const block = (properties: Record<string, Schema>, more: Schema = {}): Schema => ({
  type: 'object',
  additionalProperties: false,
  required: Object.keys(properties).filter((name) => hasDefault(properties[name] ?? {})),
  properties,
  ...more,
});
const flag = (usual: boolean, description?: string): Schema => ({
  description,
  type: 'boolean',
  default: usual,
});
const text = (usual: string, description?: string, pattern?: string): Schema => ({
  description,
  type: 'string',
  pattern,
  default: usual,
});
const mapOf = (type: string, description?: string): Schema => ({
  description,
  type: 'object',
  additionalProperties: { type },
  default: {},
});
const objects = (description?: string): Schema => ({
  description,
  type: 'array',
  items: { type: 'object' },
  default: [],
});

function flagsOffered({ operator, hiddenFlags = [] }: Packaging): OwnFlag[] {
  const own = (definitionOf(operator).flags ?? []).filter(
    ({ name }) => !hiddenFlags.includes(name),
  );
  const shared = SHARED_FLAGS.filter(({ name }) => !isSetByChart(name));
  return [...own, ...shared.map((one) => ({ ...one, takes: 'value' }))];
}

/** For a flag that changes the operator's rights. The templates compare it, so it has one type. */
function exactSchema({ takes, choices, repeats, default: usual }: OwnFlag): Schema {
  if (takes === 'true|false') return { type: 'boolean', default: usual === 'true' };
  if (!choices) return { type: 'string', ...(usual !== undefined && { default: usual }) };
  if (repeats) return { type: 'array', minItems: 1, items: { enum: choices }, default: choices };
  return { enum: ['', ...choices], default: usual ?? '' };
}

function looseSchema({ takes, default: usual }: OwnFlag): Schema {
  if (takes === 'image') return { type: 'string', minLength: 1, default: usual };
  return { type: takes === 'true|false' ? 'boolean' : ['string', 'number', 'boolean'] };
}

function flagsSchema(packaging: Packaging): Schema {
  const properties = flagsOffered(packaging).map((offered) => {
    const { name, help, takes } = offered;
    const changesRights = packaging.features.some((feature) => feature.flag === name);
    const description = plainHelp(help) + (takes === 'file' ? ' Give the text of the file.' : '');
    return [
      name,
      { description, ...(changesRights ? exactSchema : looseSchema)(offered) },
    ] as const;
  });
  return block(Object.fromEntries(properties), {
    description: "The operator's flags, without their dashes. values.schema.json lists them all.",
    default: {},
  });
}

export function valuesSchema(packaging: Packaging, registry: string): Schema {
  const { name, operator, webhooks, config = {} } = packaging;
  const takesConfig = definitionOf(operator).configVersions !== undefined;
  // prettier-ignore
  return block({
    image: block({
      registry: text(registry, 'Where you pushed the image. Empty for one that is loaded on the Nodes.'),
      repository: text(`headway-${name}-operator`, undefined, '.'),
      tag: text('', "By default the chart's appVersion."),
      digest: text('', undefined, '^(sha256:[0-9a-f]{64})?$'),
      pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'], default: 'IfNotPresent' },
    }),
    replicas: { description: 'One leads, and all serve the webhooks.', type: 'integer', minimum: 0, default: 2 },
    watchNamespace: text('', 'Serve this namespace alone.', ANY_NAMESPACE),
    leaseNamespace: text('', "Where upstream's operator runs, to share its Lease and see its Pods. By default the release's.", ANY_NAMESPACE),
    observeOnly: flag(false, "Run one replica beside upstream's operator, with rights to read alone, and log what it would do differently. It installs no CRDs, webhooks, alerts or roles for people."),
    crds: block({ install: flag(true, 'Install and upgrade the CRDs. Nothing ever deletes them.') }),
    userRoles: block({
      install: flag(true, 'The ClusterRoles <name>-viewer, -user and -admin.'),
      aggregate: flag(true, "Add them to Kubernetes' own view, edit and admin."),
      leaseReaders: { description: "Groups that may read this operator's Lease, as `headway why` does.", type: 'array', items: { type: 'string', minLength: 1 }, default: [] },
    }),
    webhooks: block({
      enabled: webhooks === 'required'
        ? { description: 'This operator cannot do without them.', const: true, default: true }
        : flag(true, 'Refuse an invalid job at once. Without them it is stored and fails, and a misspelt field in a Pod template is dropped.'),
      certificateSecret: text('', 'A Secret with tls.crt, tls.key and ca.crt. By default the operator makes its own.'),
    }),
    metrics: block({
      enabled: flag(true),
      secure: flag(true, 'HTTPS, for callers bound to the ClusterRole <name>-metrics-reader.'),
      serviceMonitor: block({
        enabled: flag(false, "Needs the Prometheus operator's CRDs."),
        interval: text('30s', undefined, '^([0-9]+(ms|s|m|h))+$'),
        labels: mapOf('string'),
      }),
      prometheusRule: block({
        enabled: flag(false, 'Alerts on what the ServiceMonitor scrapes.'),
        stalledSeconds: { description: 'How long a job is stalled before its alert fires.', type: 'integer', minimum: 0, default: 900 },
        labels: mapOf('string'),
      }),
    }),
    networkPolicy: block({
      enabled: flag(false, 'Let in only the webhooks and the metrics, from these peers.'),
      webhooksFrom: objects('The API servers, such as [{ipBlock: {cidr: 10.0.0.0/28}}]. Needed with webhooks.'),
      metricsFrom: objects('The scrapers. Empty lets anyone in.'),
    }),
    flowSchema: block({ install: flag(true, "Give the Lease's renewals the API server's priority for leader election.") }),
    flags: flagsSchema(packaging),
    featureGates: { ...mapOf('boolean'), propertyNames: { pattern: '^\\w+$' } },
    ...(takesConfig && {
      config: block({ ...config } as Record<string, Schema>, { description: "Fields of upstream's Configuration file.", additionalProperties: true, default: {} }),
    }),
    resources: { type: 'object', default: { requests: { cpu: '100m', memory: '256Mi' }, limits: { memory: '1Gi' } } },
    shutdownDelaySeconds: { description: 'How long a replica that is stopping still serves webhooks.', type: 'integer', minimum: 0, default: 5 },
    env: objects(),
    imagePullSecrets: objects(),
    nodeSelector: mapOf('string'),
    tolerations: objects(),
    affinity: { type: 'object', default: {} },
    priorityClassName: text(''),
    podLabels: mapOf('string'),
    podAnnotations: mapOf('string'),
    // Helm gives this to every chart under an umbrella.
    global: { type: 'object' },
  });
}

export function valuesFile(schema: Schema): string {
  const document = new Document(undefined, { version: '1.1' });
  const nodeOf = ({ properties = {}, default: usual }: Schema): unknown => {
    const shown = Object.entries(properties).filter(([, inner]) => hasDefault(inner));
    if (shown.length === 0) return document.createNode(usual);
    const map = new YAMLMap();
    for (const [name, inner] of shown) {
      const key = document.createNode(name);
      key.commentBefore = inner.description && ` ${inner.description}`;
      map.add(new Pair(key, nodeOf(inner)));
    }
    return map;
  };
  document.contents = nodeOf(schema) as YAMLMap;
  return document.toString({ directives: false });
}
