import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';
import type { Service } from '@headway-k8s/core';
import { LOOPBACK, relay } from './ports.js';
import { clusterIpOf, type Services } from './services.js';

export const API_SERVICE = 'default/kubernetes';

/** Does kube-proxy's work for TCP: listens on each cluster IP, and relays to a ready endpoint. */
export class ServiceProxy {
  private readonly listeners = new Map<string, Map<string, Server>>();

  constructor(
    private readonly apiPort: number,
    private readonly warn: (service: Service, message: string) => void,
  ) {}

  update(key: string, service: Service | undefined, services: Services): void {
    const old = this.listeners.get(key) ?? new Map<string, Server>();
    const host = service && clusterIpOf(service);
    const wanted = new Map<string, number>();
    for (const { port, protocol = 'TCP' } of (host ? service.spec?.ports : undefined) ?? []) {
      if (protocol === 'TCP') wanted.set(`${host ?? ''}:${port}`, port);
      else if (service)
        this.warn(service, `the local node relays TCP only, not ${protocol} port ${port}`);
    }
    for (const [address, server] of old) if (!wanted.has(address)) server.close();
    this.listeners.delete(key);
    if (!service || !host) return;

    const listen = (port: number) =>
      createServer((socket) => {
        const target = this.choose(key, services.get(service.metadata), port, services);
        if (target) relay(socket, target.address, target.port);
        else socket.resetAndDestroy();
      })
        .on('error', (error) => this.warn(service, error.message))
        .listen(port, host);
    const servers = [...wanted].map(([at, port]) => [at, old.get(at) ?? listen(port)] as const);
    this.listeners.set(key, new Map(servers));
  }

  private choose(key: string, service: Service | undefined, port: number, services: Services) {
    if (key === API_SERVICE) return { address: LOOPBACK, port: this.apiPort };
    if (!service) return undefined;
    const portName = service.spec?.ports?.find((p) => p.port === port)?.name ?? '';
    const targets = services.endpointsOf(service).flatMap(({ address, ports }) => {
      const target = ports.find(({ name = '' }) => name === portName)?.port;
      return target ? [{ address, port: target }] : [];
    });
    return targets.length > 0 ? targets[randomInt(targets.length)] : undefined;
  }
}
