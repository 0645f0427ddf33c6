import type { SecureContextOptions } from 'node:tls';
import type { OperatorSettings } from '../decision/settings.js';
import type { Address } from '../http/server.js';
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
  readonly scrapeIntervalMs: number;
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
  readonly workers: number;
  readonly auditMs: number;
  readonly waitDelayMs: number;
}

/** `:8081`, `127.0.0.1:8081` or `[::1]:8081`; `0` turns the server off. */
export function parseAddress(text: string): Address | 'off' | undefined {
  if (text === '0') return 'off';
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))?:(\d+)$/.exec(text) ?? [];
  return Number(port) <= 65_535 ? { host: bracketed ?? plain, port: Number(port) } : undefined;
}
