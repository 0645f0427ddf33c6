// The API server authorises a caller and then passes the request on with a client certificate of its
// own. Nobody without that certificate gets an answer, so no authorisation is repeated here.
import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import { watchKind, type KindWatch } from '../cache/watch-kind.js';
import type { Server } from '../http/server.js';
import { ConfigMap } from '../objects/built-in-kinds.js';
import type { Environment } from '../transport/environment.js';

/** Where the API server publishes the authority and the names of that certificate. */
export const FRONT_PROXY_SETTINGS = {
  namespace: 'kube-system',
  name: 'extension-apiserver-authentication',
};

export class FrontProxy {
  private readonly settings: KindWatch<ConfigMap>;

  constructor({ client, clock }: Environment, server: Pick<Server, 'trustClients'>) {
    const trust = (): void => server.trustClients(this.setting('requestheader-client-ca-file'));
    this.settings = watchKind(client, ConfigMap, {
      clock,
      namespace: FRONT_PROXY_SETTINGS.namespace,
      fields: { 'metadata.name': FRONT_PROXY_SETTINGS.name },
      onChange: trust,
    });
  }

  isSenderOf(request: IncomingMessage): boolean {
    const { socket } = request;
    if (!(socket instanceof TLSSocket)) return false;
    const names = JSON.parse(this.setting('requestheader-allowed-names') ?? '[]') as
      | string[]
      | null;
    // Without an authority of the cluster's, Node would have checked the certificate against public ones.
    if (!socket.authorized || !this.setting('requestheader-client-ca-file')) return false;
    return !names?.length || names.includes(String(socket.getPeerCertificate().subject.CN));
  }

  stop(): Promise<void> {
    return this.settings.stop();
  }

  private setting(name: string): string | undefined {
    return this.settings.get(FRONT_PROXY_SETTINGS)?.data?.[name];
  }
}
