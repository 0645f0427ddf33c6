import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { Pod, Service } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';

/**
 * KubeRay calls a head by its Service's DNS name. As its HTTP_PROXY, this takes each call to a
 * scripted dashboard, so that no such name is ever resolved. Without a client, it goes by the name alone.
 */
export async function startDashboardProxy(client: ApiClient | undefined, dashboardUrl: string) {
  const headUrl = (namespace: string, cluster: string) =>
    dashboardUrl.replace('{namespace}', namespace).replace('{cluster}', cluster);

  /** KubeRay asks a head's Serve proxy for its health by the Pod's address. */
  async function hasHealthyProxy(url: string) {
    if (!client) return true;
    const podIP = new URL(url).hostname;
    const { items } = await client.list(Pod, { fields: { 'status.podIP': podIP } });
    const { namespace, labels } = items[0].metadata;
    const head = headUrl(namespace, labels['ray.io/cluster']);
    const { proxies } = await (await fetch(`${head}/api/serve/applications/`)).json();
    return Object.values(proxies).some(({ status }) => status === 'HEALTHY');
  }

  async function destinationOf(url: string) {
    const { hostname, pathname, search } = new URL(url);
    const [name, namespace] = hostname.split('.');
    const cluster = client
      ? (await client.get(Service, { name, namespace }))?.spec.selector?.['ray.io/cluster']
      : name.replace(/-head-svc$/, '');
    if (!cluster) throw new Error(`${hostname} is not the Service of a Ray head`);
    return `${headUrl(namespace, cluster)}${pathname}${search}`;
  }

  const server = createServer((incoming, outgoing) => {
    const refuse = (error: Error) =>
      outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end(error.message);
    const { method, headers } = incoming;
    if (incoming.url.endsWith('/-/healthz')) {
      hasHealthyProxy(incoming.url).then((is) => outgoing.writeHead(is ? 200 : 503).end(), refuse);
      return;
    }
    destinationOf(incoming.url).then((url) => {
      const onward = request(url, { method, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
      );
      incoming.pipe(onward.on('error', refuse));
    }, refuse);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
