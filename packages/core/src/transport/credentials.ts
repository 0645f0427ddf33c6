import { Agent, type RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf } from '../input/user-error.js';
import type { Clock } from '../time/clock.js';
import { withDeadline } from '../time/deadline.js';

export interface Credential {
  readonly agent: Agent;
  readonly auth?: string | null;
  readonly headers: Readonly<Record<string, string>>;
}

/** Asking the library rereads files, and may start a plugin. */
const REUSE_MS = 30_000;
const PLUGIN_TIMEOUT_MS = 30_000;
/** Under the API server's 90 s, so that it never closes a connection as we pick it up. */
const IDLE_CONNECTION_MS = 60_000;

export function dropIdleConnections(agent: Agent): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

/** Node would parse them for each connection, and spell them out for each request. */
function parseCertificatesOnce({ options }: Agent): void {
  const secureContext = createSecureContext(options);
  Object.assign(options, { secureContext, ca: undefined, cert: undefined, key: undefined });
}

/** Current credentials, and the pool of connections that was opened with them. */
export class Credentials {
  private current?: { readonly since: number; readonly credential: Promise<Credential> };
  private pool?: { readonly tls: string; readonly agent: Agent };
  private config: Promise<KubeConfig>;

  constructor(
    config: KubeConfig,
    private readonly reload: () => Promise<KubeConfig>,
    private readonly clock: Clock,
  ) {
    this.config = Promise.resolve(config);
  }

  /** Concurrent callers share one promise, and so one run of a plugin. */
  get(): Promise<Credential> {
    const now = this.clock.monotonic();
    if (!this.current || now - this.current.since > REUSE_MS) {
      const credential = this.resolve().catch((error: unknown) => {
        this.current = undefined;
        throw new Error(`cannot get credentials: ${messageOf(error)}`);
      });
      this.current = { since: now, credential };
    }
    return this.current.credential;
  }

  /** After a 401. Only a new KubeConfig makes the library forget a token that it holds. */
  reject(rejected: Promise<Credential>): void {
    if (this.current?.credential !== rejected) return;
    const previous = this.config;
    this.config = this.reload().catch(() => previous);
    this.current = undefined;
  }

  close(): void {
    this.pool?.agent.destroy();
  }

  private async resolve(): Promise<Credential> {
    const config = await this.config;
    const options: RequestOptions = {};
    await withDeadline(this.clock, PLUGIN_TIMEOUT_MS, undefined, () =>
      config.applyToHTTPSOptions(options),
    );

    const tls = JSON.stringify([options.ca, options.cert, options.key].map(String));
    if (this.pool?.tls !== tls) {
      if (this.pool) dropIdleConnections(Object.assign(this.pool.agent, { keepAlive: false }));
      // The library's agent is the only thing that carries the kubeconfig's proxy.
      const agent = Object.assign(options.agent as Agent, { keepAlive: true });
      agent.options.timeout = IDLE_CONNECTION_MS;
      if (agent.constructor === Agent) parseCertificatesOnce(agent);
      this.pool = { tls, agent };
    }
    // A token file usually ends in a newline.
    const headers = Object.entries(options.headers ?? {}).map(
      ([name, value]) => [name, String(value).trim()] as const,
    );
    return { agent: this.pool.agent, auth: options.auth, headers: Object.fromEntries(headers) };
  }
}
