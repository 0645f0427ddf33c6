// The flags that every operator takes.
import { InvalidArgumentError } from 'commander';
import type { OwnFlag } from '../decision/settings.js';
import { parseDuration } from '../input/duration.js';
import { isDnsLabel } from '../objects/names.js';
import { LOG_FORMATS, LOG_LEVELS } from '../telemetry/logger.js';
import { parseAddress, type Settings } from './settings.js';

export type GivenFlags = Partial<Settings> & { readonly config?: string };
type Parser<Value> = (text: string) => Value;

function expecting<Value>(what: string, parse: Parser<Value | undefined>): Parser<Value> {
  return (text) => {
    const value = parse(text);
    if (value === undefined) throw new InvalidArgumentError(`Expected ${what}.`);
    return value;
  };
}

const choice = <Value extends string>(values: readonly Value[]): Parser<Value> =>
  expecting(values.join(', '), (text) => values.find((value) => value === text));

const text = expecting('a value', (value) => value || undefined);
const boolean = expecting('true or false', (value) =>
  value === 'true' ? true : value === 'false' ? false : undefined,
);
const duration = expecting('a duration such as 90s or 10m', parseDuration);
const address = expecting('host:port, :port, or 0 for none', parseAddress);
const positive = expecting('a number above 0', (value) =>
  Number(value) > 0 ? Number(value) : undefined,
);
const namespace = expecting("a namespace's name", (value) =>
  isDnsLabel(value) ? value : undefined,
);
const namespaceList = (value: string): string | undefined => {
  if (value.includes(','))
    throw new InvalidArgumentError('An instance serves one namespace or all. Run one for each.');
  return value ? namespace(value) : undefined;
};
const gates = expecting('Name=true,Other=false', (value) => {
  const pairs = value.split(',').map((pair) => /^\s*(\w+)=(true|false)\s*$/.exec(pair));
  return pairs.every((pair) => pair !== null)
    ? Object.fromEntries(pairs.map(([, name = '', on]) => [name, on === 'true']))
    : undefined;
});
const zapLevel = expecting('debug, info, error or a verbosity', (value) =>
  /^\d+$/.test(value)
    ? Number(value) > 2
      ? 'debug'
      : 'info'
    : LOG_LEVELS.find((level) => level === value),
);
const zapEncoder = expecting('json or console', (value) =>
  value === 'console' ? 'text' : value === 'json' ? value : undefined,
);

type SharedFlag = {
  [Key in keyof GivenFlags]-?: OwnFlag & {
    readonly setting: Key;
    readonly parse: Parser<GivenFlags[Key]>;
    /** Upstream's names for it. */
    readonly aliases?: readonly {
      readonly name: string;
      readonly takes?: string;
      readonly parse?: Parser<GivenFlags[Key]>;
    }[];
  };
}[keyof GivenFlags];

export const SHARED_FLAGS: readonly SharedFlag[] = [
  {
    name: 'kubeconfig',
    takes: 'file',
    setting: 'kubeconfig',
    parse: text,
    help: "The kubeconfig file. By default `$KUBECONFIG` or `~/.kube/config`, and then the Pod's ServiceAccount. An operator [connects as kubectl does](cli.md#connecting-to-a-cluster).",
  },
  {
    name: 'context',
    takes: 'name',
    setting: 'context',
    parse: text,
    help: "The kubeconfig's context to use.",
  },
  {
    name: 'namespace',
    takes: 'name',
    setting: 'namespace',
    parse: namespace,
    help: 'Serve this namespace alone, under the Lease `<namespace>.<usual name>`. The queue operator keeps its one Lease, since quota is cluster-wide.',
    aliases: [{ name: 'watch-namespace', parse: namespaceList }],
  },
  {
    name: 'own-namespace',
    takes: 'name',
    setting: 'ownNamespace',
    parse: namespace,
    help: "Where the Lease and the webhook's Secret live. By default the Pod's namespace, or the context's.",
  },
  {
    name: 'config',
    takes: 'file',
    setting: 'config',
    parse: text,
    help: "Upstream's Configuration file, for [JobSet](jobset.md), [Ray](ray-cluster.md) and the [queue](queue.md). Flags win over it.",
  },
  {
    name: 'feature-gates',
    takes: 'Name=true,...',
    setting: 'featureGates',
    parse: gates,
    help: "Turn optional features on or off, by upstream's names.",
  },
  {
    name: 'observe-only',
    takes: 'true|false',
    setting: 'observeOnly',
    parse: boolean,
    default: 'false',
    help: "Write nothing, hold no Lease and serve no webhooks, and [log what it would do differently](operators.md#observing) from upstream's operator.",
  },
  {
    name: 'leader-elect',
    takes: 'true|false',
    setting: 'leaderElect',
    parse: boolean,
    default: 'true',
    help: 'Decide only while holding the Lease.',
    aliases: [{ name: 'enable-leader-election' }],
  },
  {
    name: 'leader-election-id',
    takes: 'name',
    setting: 'leaseName',
    parse: text,
    help: "The Lease's name. By default that of upstream's operator.",
  },
  {
    name: 'leader-election-namespace',
    takes: 'name',
    setting: 'leaseNamespace',
    parse: namespace,
    help: "The namespace of the Lease, where the operator also [looks for upstream's Pods](operators.md#beside-upstreams-operator). By default `--own-namespace`.",
  },
  {
    name: 'leader-elect-lease-duration',
    takes: 'duration',
    setting: 'leaseMs',
    parse: duration,
    default: '15s',
    help: 'How long a standby waits after the last renewal before it takes the Lease.',
  },
  {
    name: 'leader-elect-renew-deadline',
    takes: 'duration',
    setting: 'renewDeadlineMs',
    parse: duration,
    default: '10s',
    help: 'How long a leader goes on without a renewal.',
  },
  {
    name: 'leader-elect-retry-period',
    takes: 'duration',
    setting: 'retryMs',
    parse: duration,
    default: '2s',
    help: 'The time between renewals.',
  },
  {
    name: 'health-probe-bind-address',
    takes: 'address',
    setting: 'healthAddress',
    parse: address,
    default: ':8081',
    help: 'Serves `/healthz` and `/readyz`. `0` turns that off.',
  },
  {
    name: 'metrics-bind-address',
    takes: 'address',
    setting: 'metricsAddress',
    parse: address,
    default: ':8443',
    help: 'Serves `/metrics`. `0` turns that off.',
    aliases: [{ name: 'metrics-addr' }],
  },
  {
    name: 'metrics-secure',
    takes: 'true|false',
    setting: 'metricsSecure',
    parse: boolean,
    default: 'true',
    help: 'Serve metrics over HTTPS, to a bearer token that may `get` the non-resource URL `/metrics`.',
  },
  {
    name: 'webhook-bind-address',
    takes: 'address',
    setting: 'webhookAddress',
    parse: address,
    default: ':9443',
    help: 'Serves the admission webhooks, on every replica. `0` turns that off.',
    aliases: [{ name: 'webhook-server-port', takes: 'port', parse: (port) => address(`:${port}`) }],
  },
  {
    name: 'webhook-cert-dir',
    takes: 'folder',
    setting: 'webhookCertDir',
    parse: text,
    help: 'Serve `tls.crt` and `tls.key` from this folder, which cert-manager or a similar tool fills. They are read again every 10 s. By default the operator makes its own.',
  },
  {
    name: 'webhook-service-name',
    takes: 'name',
    setting: 'webhookService',
    parse: text,
    help: 'A Service to name in the certificate, besides those in the webhook configurations.',
  },
  {
    name: 'webhook-secret-name',
    takes: 'name',
    setting: 'webhookSecret',
    parse: text,
    help: 'Another name for the Secret that holds the certificates which the operator makes.',
  },
  {
    name: 'register-webhooks',
    takes: 'true|false',
    setting: 'registersWebhooks',
    parse: boolean,
    default: 'false',
    help: 'Write the [entries of its webhook configurations](operators.md#webhooks), and point them at `--webhook-service-name`.',
  },
  {
    name: 'shutdown-delay',
    takes: 'duration',
    setting: 'shutdownDelayMs',
    parse: duration,
    default: '0s',
    help: 'How long webhooks are still served after SIGTERM.',
  },
  {
    name: 'controller-threads',
    takes: 'number',
    setting: 'workers',
    parse: positive,
    default: '64',
    help: 'Objects of one kind that are handled at once.',
    aliases: [{ name: 'reconcile-concurrency' }],
  },
  {
    name: 'kube-api-qps',
    takes: 'number',
    setting: 'qps',
    parse: positive,
    help: "Limit the requests per second. With or without it, at most 32 of the controllers' requests are in flight.",
    aliases: [{ name: 'qps' }],
  },
  {
    name: 'kube-api-burst',
    takes: 'number',
    setting: 'burst',
    parse: positive,
    help: 'The burst of requests that is allowed above `--kube-api-qps`.',
    aliases: [{ name: 'burst' }],
  },
  {
    name: 'audit-interval',
    takes: 'duration',
    setting: 'auditMs',
    parse: duration,
    default: '10m',
    help: 'How often to check for missed wake-ups. `0` turns that off.',
  },
  {
    name: 'metrics-scrape-interval',
    takes: 'duration',
    setting: 'scrapeIntervalMs',
    parse: duration,
    default: '1m',
    help: 'The longest interval at which Prometheus scrapes. A new series of GPU-seconds stays at 0 for this long, so that every Prometheus sees it start.',
  },
  {
    name: 'wait-report-delay',
    takes: 'duration',
    setting: 'waitDelayMs',
    parse: duration,
    default: '10s',
    help: 'How long a wait lasts before it shows on the job, and how long a difference lasts before `--observe-only` logs it.',
  },
  {
    name: 'log-level',
    takes: 'level',
    setting: 'logLevel',
    parse: choice(LOG_LEVELS),
    default: 'info',
    help: `One of ${LOG_LEVELS.join(', ')}.`,
    aliases: [{ name: 'zap-log-level', parse: zapLevel }],
  },
  {
    name: 'log-format',
    takes: 'json|text',
    setting: 'logFormat',
    parse: choice(LOG_FORMATS),
    help: '`text` or `json`. By default text on a terminal, and JSON elsewhere.',
    aliases: [
      { name: 'zap-encoder', takes: 'json|console', parse: zapEncoder },
      { name: 'log-stdout-encoder', takes: 'json|console', parse: zapEncoder },
    ],
  },
];

export const DEFAULTS = {
  fields: {},
  flags: {},
  featureGates: {},
  livenessPath: '/healthz',
  readinessPath: '/readyz',
  tls: {},
  ...Object.fromEntries(
    SHARED_FLAGS.flatMap((flag) =>
      flag.default === undefined ? [] : [[flag.setting, flag.parse(flag.default)] as const],
    ),
  ),
} as Settings;
