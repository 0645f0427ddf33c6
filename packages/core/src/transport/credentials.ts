import type { Agent } from 'node:http';
import { messageOf } from '../input/user-error.js';
import type { Clock } from '../time/clock.js';
import { agentFor, dropIdleConnections, type Certificates } from './agent.js';
import { ExecPlugin } from './exec-plugin.js';
import { identityOf, impersonationHeaders, pemOf, type Headers } from './identity.js';
import type { Kubeconfig } from './kubeconfig.js';

export interface Credential {
  readonly agent: Agent;
  readonly headers: Headers;
  readonly renewAt?: number;
}

/** How often files are read again, and a plugin's answer is checked for its expiry. */
const REUSE_MS = 30_000;

/** Current credentials, and the pool of connections that was opened with them. */
export class Credentials {
  private current?: {
    readonly since: number;
    readonly renewAt?: number;
    readonly credential: Promise<Credential>;
  };
  private pool?: { readonly certificates: string; readonly agent: Agent };
  private plugin?: ExecPlugin;
  private config: Promise<Kubeconfig>;
  private readonly aborter = new AbortController();

  constructor(
    config: Kubeconfig,
    private readonly reload: () => Promise<Kubeconfig>,
    private readonly clock: Clock,
  ) {
    this.config = Promise.resolve(config);
  }

  /** Concurrent callers share one promise, and so one run of a plugin, however long it takes. */
  get(): Promise<Credential> {
    const isDue = this.clock.now() >= (this.current?.renewAt ?? Infinity);
    if (!this.current || isDue || this.clock.monotonic() - this.current.since > REUSE_MS) {
      const credential = this.resolve().then(
        (resolved) => {
          this.current = { since: this.clock.monotonic(), renewAt: resolved.renewAt, credential };
          return resolved;
        },
        (error: unknown) => {
          this.current = undefined;
          throw new Error(`cannot get credentials: ${messageOf(error)}`);
        },
      );
      this.current = { since: Infinity, credential };
    }
    return this.current.credential;
  }

  /** Discards a credential that got a 401. */
  reject(rejected: Promise<Credential>): void {
    if (this.current?.credential !== rejected) return;
    const previous = this.config;
    this.config = this.reload().catch(() => previous);
    this.current = this.plugin = undefined;
  }

  close(): void {
    this.aborter.abort();
    this.pool?.agent.destroy();
  }

  private async resolve(): Promise<Credential> {
    const { cluster, user, userEntry } = await this.config;
    const impersonation = impersonationHeaders(user);
    // As with kubectl, no credential is sent in the clear.
    if (!cluster.server.startsWith('https:'))
      return { agent: await this.agentWith(cluster, {}), headers: impersonation };

    const ca = await pemOf(cluster['certificate-authority-data'], cluster['certificate-authority']);
    this.plugin ??= user.exec && new ExecPlugin(user.exec, cluster, this.clock);
    const { authorization, renewAt, cert, key } = await identityOf(
      user,
      () => this.plugin?.credential(ca, this.aborter.signal),
      async (config) => {
        const { idTokenOf } = await import('./oidc.js');
        return userEntry ? idTokenOf(config, userEntry, this.clock) : { token: config['id-token'] };
      },
    );
    const headers = {
      ...impersonation,
      ...(authorization ? { Authorization: authorization } : {}),
    };
    return { agent: await this.agentWith(cluster, { ca, cert, key }), headers, renewAt };
  }

  private async agentWith(cluster: Kubeconfig['cluster'], given: Certificates): Promise<Agent> {
    const certificates = JSON.stringify([given.ca, given.cert, given.key].map(String));
    if (this.pool?.certificates !== certificates) {
      const agent = await agentFor(cluster, given);
      if (this.pool) dropIdleConnections(Object.assign(this.pool.agent, { keepAlive: false }));
      this.pool = { certificates, agent };
    }
    return this.pool.agent;
  }
}
