import { Command, InvalidArgumentError, Option } from 'commander';
import { programName, type OperatorDefinition } from '../decision/operator.js';
import { parseDuration } from '../input/duration.js';
import { isDnsLabel } from '../objects/names.js';
import { LOG_FORMATS, LOG_LEVELS } from '../telemetry/logger.js';
import { parseAddress, type Settings } from './settings.js';

type Flags = Partial<Settings> & { readonly config?: string };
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

type Flag = {
  [Key in keyof Flags]-?: readonly [
    flag: string,
    setting: Key,
    parse: Parser<Flags[Key]>,
    help: string,
  ];
}[keyof Flags];

// prettier-ignore
const FLAGS: readonly Flag[] = [
  ['--kubeconfig <file>', 'kubeconfig', text, "default: $KUBECONFIG, then the Pod's ServiceAccount, then ~/.kube/config"],
  ['--context <name>', 'context', text, "the kubeconfig's context to use"],
  ['--watch-namespace <name>', 'namespace', namespaceList, "upstream's name for --namespace"],
  ['--namespace <name>', 'namespace', namespace, 'serve this namespace alone; default: all'],
  ['--own-namespace <name>', 'ownNamespace', namespace, "where the Lease and the webhook's Secret live; default: the Pod's or the context's"],
  ['--config <file>', 'config', text, 'a Configuration file; flags win over it'],
  ['--feature-gates <Name=true,...>', 'featureGates', gates, 'turn optional features on or off'],
  ['--observe-only [true|false]', 'observeOnly', boolean, "write nothing, hold no Lease and serve no webhooks; log what it would do that upstream's operator does not; default: false"],
  ['--enable-leader-election [true|false]', 'leaderElect', boolean, "upstream's name for --leader-elect"],
  ['--leader-elect [true|false]', 'leaderElect', boolean, 'decide only while holding the Lease; default: true'],
  ['--leader-election-id <name>', 'leaseName', text, "the Lease's name; default: that of upstream's operator"],
  ['--leader-election-namespace <name>', 'leaseNamespace', namespace, "where the Lease lives, and upstream's Pods are looked for; default: the operator's own namespace"],
  ['--leader-elect-lease-duration <duration>', 'leaseMs', duration, 'how long a standby waits for a silent leader; default: 15s'],
  ['--leader-elect-renew-deadline <duration>', 'renewDeadlineMs', duration, 'how long a leader goes on without a renewal; default: 10s'],
  ['--leader-elect-retry-period <duration>', 'retryMs', duration, 'the time between renewals; default: 2s'],
  ['--health-probe-bind-address <address>', 'healthAddress', address, 'serves /healthz and /readyz; 0 for none; default: :8081'],
  ['--metrics-addr <address>', 'metricsAddress', address, "upstream's name for --metrics-bind-address"],
  ['--metrics-bind-address <address>', 'metricsAddress', address, 'serves /metrics; 0 for none; default: :8443'],
  ['--metrics-secure [true|false]', 'metricsSecure', boolean, 'HTTPS, for callers whom the API server authorises; default: true'],
  ['--webhook-server-port <port>', 'webhookAddress', (port) => address(`:${port}`), "upstream's form of --webhook-bind-address"],
  ['--webhook-bind-address <address>', 'webhookAddress', address, 'serves admission webhooks; 0 for none; default: :9443'],
  ['--webhook-cert-dir <folder>', 'webhookCertDir', text, 'serve tls.crt and tls.key from here; default: make certificates'],
  ['--webhook-service-name <name>', 'webhookService', text, 'a Service to name in the certificate, besides those in the webhook configurations'],
  ['--webhook-secret-name <name>', 'webhookSecret', text, 'the Secret that holds the certificates which the operator makes'],
  ['--register-webhooks [true|false]', 'registersWebhooks', boolean, 'write the entries of its webhook configurations, for that Service; default: false'],
  ['--shutdown-delay <duration>', 'shutdownDelayMs', duration, 'how long webhooks are still served after SIGTERM; default: 0s'],
  ['--reconcile-concurrency <number>', 'workers', positive, "upstream's name for --controller-threads"],
  ['--controller-threads <number>', 'workers', positive, 'objects of one kind handled at once; default: 64'],
  ['--qps <number>', 'qps', positive, "upstream's name for --kube-api-qps"],
  ['--kube-api-qps <number>', 'qps', positive, 'limit requests per second; default: no limit'],
  ['--burst <number>', 'burst', positive, "upstream's name for --kube-api-burst"],
  ['--kube-api-burst <number>', 'burst', positive, 'requests allowed at once above that rate'],
  ['--audit-interval <duration>', 'auditMs', duration, 'how often to check for missed wake-ups; 0 for never; default: 10m'],
  ['--wait-report-delay <duration>', 'waitDelayMs', duration, 'how long a wait lasts before it shows on the job, or a difference before --observe-only logs it; default: 10s'],
  ['--zap-log-level <level>', 'logLevel', zapLevel, "upstream's name for --log-level"],
  ['--zap-encoder <json|console>', 'logFormat', zapEncoder, "upstream's name for --log-format"],
  ['--log-stdout-encoder <json|console>', 'logFormat', zapEncoder, "upstream's name for --log-format"],
  ['--log-level <level>', 'logLevel', choice(LOG_LEVELS), `${LOG_LEVELS.join(', ')}; default: info`],
  ['--log-format <json|text>', 'logFormat', choice(LOG_FORMATS), 'default: text on a terminal, JSON elsewhere'],
];

/** The flags that every operator takes, but for upstream's names of them. */
export const SHARED_FLAGS = FLAGS.filter(([, , , help]) => !help.startsWith("upstream's")).map(
  ([flag, , , help]) => ({ name: flag.slice(2, flag.indexOf(' ')), help }),
);

const variableOf = (flag: string): string => `HEADWAY_${flag.replaceAll('-', '_').toUpperCase()}`;

/** Throws a `CommanderError` once it has printed the help, or one line about a bad flag. */
export function parseFlags(
  definition: OperatorDefinition,
  argv: readonly string[],
  { readsEnvironment = true } = {},
): Flags {
  const { name, description, flags: own = [], defaults = [], variables = {} } = definition;
  const command = new Command(programName(name))
    .description(description)
    .exitOverride()
    .configureOutput({
      outputError: (message, write) => write(`${message.trim().replaceAll('\n', ' ')}\n`),
    });
  if (definition.version) command.version(definition.version, '--version');
  const add = (option: Option): string => {
    const [other] = Object.entries(variables).find(([, flag]) => flag === option.name()) ?? [];
    const variable = other && process.env[other] ? other : variableOf(option.name());
    const [, value] =
      defaults.find((flag) => flag.startsWith(`--${option.name()}=`))?.split('=') ?? [];
    if (value) option.description = option.description.replace(/default: .*/, `default: ${value}`);
    command.addOption(readsEnvironment ? option.env(variable) : option);
    return option.attributeName();
  };

  const collect = (value: string, earlier: readonly string[] | undefined): string[] => [
    ...(earlier ?? []),
    value,
  ];
  const ownOptions = own.map(({ name, takes, help: words, default: usual }) => {
    const help = usual === undefined ? words : `${words}; default: ${usual}`;
    const option =
      takes === 'true|false'
        ? new Option(`--${name} [${takes}]`, help).preset('true')
        : new Option(`--${name} <${takes}>`, help);
    return [name, add(option.argParser(collect))] as const;
  });
  const options = FLAGS.map(([flag, setting, parse, help]) => {
    const option = new Option(flag, help).argParser<unknown>(parse);
    return [setting, add(option.optional ? option.preset('true') : option)] as const;
  });
  const values = command.parse(argv, { from: 'user' }).opts<Record<string, unknown>>();
  const given = (from: readonly (readonly [string, string])[]) =>
    Object.fromEntries(
      // Commander gives an empty text for a flag whose value says nothing.
      from.flatMap(([key, attribute]) =>
        (values[attribute] ?? '') === '' ? [] : [[key, values[attribute]]],
      ),
    );
  return { ...given(options), flags: given(ownOptions) as Settings['flags'] };
}
