import type { SecureContextOptions } from 'node:tls';
import type { OperatorSettings } from '../decision/operator.js';
import type { Address } from '../http/server.js';
import { UserError } from '../input/user-error.js';
import type { LeaseTimes } from '../leader/lease-times.js';
import type { LoggerOptions } from '../telemetry/logger.js';
import type { KubeconfigChoice } from '../transport/kubeconfig.js';

/** Flags, then environment variables, then the configuration file, then `DEFAULTS`. */
export interface Settings
  extends KubeconfigChoice, LeaseTimes, Omit<OperatorSettings, 'ownNamespace'> {
  /** The one namespace to serve. */
  readonly namespace?: string;
  readonly ownNamespace?: string;
  /** It writes nothing, so it has no Lease and no webhooks, whatever the other settings say. */
  readonly observeOnly: boolean;
  readonly leaderElect: boolean;
  readonly leaseName?: string;
  readonly leaseNamespace?: string;
  readonly healthAddress: Address | 'off';
  readonly livenessPath: string;
  readonly readinessPath: string;
  readonly metricsAddress: Address | 'off';
  readonly metricsSecure: boolean;
  readonly metricsCertDir?: string;
  readonly webhookAddress: Address | 'off';
  /** Set when something else, such as cert-manager, makes the certificates. */
  readonly webhookCertDir?: string;
  readonly webhookService?: string;
  readonly webhookSecret?: string;
  /** It writes the entries of its webhook configurations, which lead to `webhookService`. */
  readonly registersWebhooks: boolean;
  readonly shutdownDelayMs: number;
  readonly tls: Pick<SecureContextOptions, 'minVersion' | 'ciphers'>;
  readonly qps?: number;
  readonly burst?: number;
  readonly logLevel: LoggerOptions['level'];
  readonly logFormat?: LoggerOptions['format'];
  readonly workers?: number;
  readonly auditMs: number;
  readonly waitDelayMs: number;
}

export const DEFAULTS: Settings = {
  fields: {},
  flags: {},
  featureGates: {},
  observeOnly: false,
  leaderElect: true,
  leaseMs: 15_000,
  renewDeadlineMs: 10_000,
  retryMs: 2000,
  healthAddress: { host: undefined, port: 8081 },
  livenessPath: '/healthz',
  readinessPath: '/readyz',
  metricsAddress: { host: undefined, port: 8443 },
  metricsSecure: true,
  webhookAddress: { host: undefined, port: 9443 },
  registersWebhooks: false,
  shutdownDelayMs: 0,
  tls: {},
  logLevel: 'info',
  auditMs: 600_000,
  waitDelayMs: 10_000,
};

/** `:8081`, `127.0.0.1:8081` or `[::1]:8081`; `0` turns the server off. */
export function parseAddress(text: string): Address | 'off' | undefined {
  if (text === '0') return 'off';
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))?:(\d+)$/.exec(text) ?? [];
  return Number(port) <= 65_535 ? { host: bracketed ?? plain, port: Number(port) } : undefined;
}

/** Later layers win, except where they say nothing. */
export function layer(...layers: readonly Partial<Settings>[]): Settings {
  const said = layers
    .flatMap((settings) => Object.entries<unknown>(settings))
    .filter(([, value]) => value !== undefined);
  const featureGates = Object.fromEntries(
    layers.flatMap(({ featureGates = {} }) => Object.entries(featureGates)),
  );
  const { TLSOptions = true, ...operatorGates } = featureGates;
  const settings: Settings = {
    ...DEFAULTS,
    ...Object.fromEntries(said),
    featureGates: operatorGates,
  };

  const { leaseMs, renewDeadlineMs, retryMs, tls, qps, burst } = settings;
  if (!(leaseMs > renewDeadlineMs && renewDeadlineMs > retryMs && retryMs > 0)) {
    throw new UserError('leader election needs lease duration > renew deadline > retry period > 0');
  }
  if (!TLSOptions && (tls.minVersion ?? tls.ciphers))
    throw new UserError('tls is set, but the feature gate TLSOptions is off');
  if (burst !== undefined && qps === undefined)
    throw new UserError('a request burst is set without a rate (qps) to go with it');
  if (settings.registersWebhooks && !settings.webhookService)
    throw new UserError('--register-webhooks needs --webhook-service-name');
  return settings;
}
