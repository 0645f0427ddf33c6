import type { IncomingMessage } from 'node:http';
import { FrontProxy } from '../aggregated/front-proxy.js';
import { answerAggregated, failure, readOnlyView } from '../aggregated/handler.js';
import type { Caches } from '../cache/caches.js';
import { exceptKinds } from '../features/migration/kind-upstreams.js';
import { followCertificateFolder } from '../http/certificate-folder.js';
import { NOT_FOUND, serve, type Reply, type Server } from '../http/server.js';
import type { Role } from '../leader/election.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import type { Metrics } from '../telemetry/metrics.js';
import { sleep } from '../time/clock.js';
import type { Environment } from '../transport/environment.js';
import { CertificateKeeper } from '../webhook/certificate-keeper.js';
import { entriesOf } from '../webhook/entries.js';
import { webhookHandler } from '../webhook/webhook-handler.js';
import { createAuthority, issueCertificate } from '../webhook/x509.js';
import type { Instance } from './instance.js';
import { metricsHandler } from './metrics-handler.js';

/** The metrics certificate is self-signed, so a short lifetime would protect nothing. */
const METRICS_CERTIFICATE = { days: 3650, hosts: ['localhost', '127.0.0.1'] };

/** The webhook, metrics and health servers, which run on every replica, leader or not. */
export class Endpoints {
  private readonly servers: Server[] = [];
  private readonly aborter = new AbortController();
  private keeper?: CertificateKeeper;
  private frontProxy?: FrontProxy;
  private isUpstreamRunning = false;
  private hasSynced = false;
  private role?: Role;
  private leftToUpstream: readonly Kind[] = [];

  constructor(
    private readonly instance: Instance,
    private readonly environment: Environment,
    private readonly caches: Caches,
    private readonly metrics: Metrics,
  ) {}

  async open(): Promise<void> {
    await this.serveWebhooks();
    await this.serveMetrics();
    await this.serveHealth();
  }

  become(role: Role, leftToUpstream: readonly Kind[], isUpstreamRunning: boolean): void {
    this.isUpstreamRunning = isUpstreamRunning;
    this.role = role;
    this.leftToUpstream = leftToUpstream;
    this.keeper?.wake();
  }

  /** Resolves once callers have had the time to learn that this replica is going. */
  async drain(): Promise<void> {
    for (const server of this.servers) server.drain();
    const delayMs = this.instance.settings.shutdownDelayMs;
    if (delayMs > 0) await sleep(this.environment.clock, delayMs);
  }

  async close(): Promise<void> {
    this.aborter.abort();
    await Promise.all([
      this.keeper?.stop(),
      this.frontProxy?.stop(),
      ...this.servers.map((server) => server.close()),
    ]);
  }

  private async serveWebhooks(): Promise<void> {
    const { environment, instance } = this;
    const { admission, apis, conversions, name, secret, ownNamespace, settings } = instance;
    const { webhookAddress, webhookCertDir, webhookService, registersWebhooks, tls } = settings;
    if (webhookAddress === 'off' || admission.length === 0) return;
    const ofWebhooks = webhookHandler(instance, this.caches, this.metrics, environment);
    // Only an aggregated API needs a client's certificate, so one that is absent ends no handshake.
    const clients = apis.length > 0 && { requestCert: true, rejectUnauthorized: false };
    const server = await serve(
      'webhooks',
      webhookAddress,
      { ...tls, ...clients },
      (path, request, response) =>
        request.method === 'GET' && this.frontProxy
          ? this.answerApi(request)
          : ofWebhooks(path, request, response),
    );
    if (apis.length > 0) this.frontProxy = new FrontProxy(environment, server);
    this.servers.push(server);
    const service = webhookService ? { name: webhookService, namespace: ownNamespace } : undefined;
    const keeper =
      secret || registersWebhooks
        ? new CertificateKeeper(environment, {
            name,
            secret,
            service,
            server,
            crds: conversions.map(({ kind }) => resourceOf(kind)),
            apis: {
              served: apis,
              role: () => this.role,
              isUpstreamRunning: () => this.isUpstreamRunning,
            },
            registration: registersWebhooks
              ? {
                  entriesOf: (kind) =>
                    entriesOf(
                      kind,
                      exceptKinds(admission, this.leftToUpstream),
                      { service },
                      settings.namespace,
                    ),
                  role: () => this.role,
                }
              : undefined,
          })
        : undefined;
    this.keeper = keeper;
    if (!webhookCertDir) return;
    const trust = keeper?.trust.bind(keeper);
    await followCertificateFolder(webhookCertDir, server, environment, this.aborter.signal, trust);
  }

  private answerApi(request: IncomingMessage): Reply {
    const { environment, caches, instance } = this;
    if (!this.frontProxy?.isSenderOf(request)) {
      // A certificate is checked once for each connection, and the authority may not have been known yet.
      const refusal = failure(401, 'Unauthorized', 'only the API server may call this');
      return { ...refusal, headers: { Connection: 'close' } };
    }
    return answerAggregated(instance.apis, request.url ?? '', readOnlyView(environment, caches));
  }

  private async serveMetrics(): Promise<void> {
    const { environment, instance } = this;
    const { metricsAddress, metricsSecure, metricsCertDir, tls } = instance.settings;
    if (metricsAddress === 'off') return;
    const handler = metricsHandler(
      this.metrics,
      metricsSecure ? environment.client.with({}) : undefined,
    );
    const server = await serve('metrics', metricsAddress, metricsSecure ? tls : undefined, handler);
    this.servers.push(server);
    if (!metricsSecure) return;
    if (metricsCertDir)
      return followCertificateFolder(metricsCertDir, server, environment, this.aborter.signal);
    const authority = await createAuthority({
      ...METRICS_CERTIFICATE,
      commonName: `${instance.operator}-metrics-ca`,
    });
    server.useCertificate(
      await issueCertificate(authority, { ...METRICS_CERTIFICATE, commonName: 'metrics' }),
    );
  }

  private async serveHealth(): Promise<void> {
    const { healthAddress, livenessPath, readinessPath } = this.instance.settings;
    if (healthAddress === 'off') return;
    const server = await serve('health probes', healthAddress, undefined, (path) => {
      if (![livenessPath, readinessPath].includes(path)) return NOT_FOUND;
      const problems = path === readinessPath ? this.notReady() : [];
      return problems.length > 0
        ? { code: 503, body: `${problems.join('\n')}\n` }
        : { code: 200, body: 'ok\n' };
    });
    this.servers.push(server);
  }

  /**
   * Readiness needs only the first sync. Counting a later failure would take every replica's
   * webhooks away at once.
   */
  private notReady(): string[] {
    const late = this.caches.all.flatMap(({ availability, isHint, kind }) =>
      isHint || availability.state === 'ready' || availability.state === 'notInstalled'
        ? []
        : [`${resourceOf(kind)}: ${availability.state}`],
    );
    this.hasSynced ||= late.length === 0;
    return [
      ...(this.hasSynced ? [] : late),
      ...(this.keeper?.notReady ? [this.keeper.notReady] : []),
    ];
  }
}
