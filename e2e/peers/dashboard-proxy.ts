import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { Service } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';

/**
 * KubeRay calls a head by its Service's DNS name. As its HTTP_PROXY, this takes each call to a
 * scripted dashboard, so that no such name is ever resolved. Without a client, it goes by the name alone.
 */
export async function startDashboardProxy(client: ApiClient | undefined, dashboardUrl: string) {
  async function destinationOf(url: string) {
    const { hostname, pathname, search } = new URL(url);
    const [name, namespace] = hostname.split('.');
    const cluster = client
      ? (await client.get(Service, { name, namespace }))?.spec.selector?.['ray.io/cluster']
      : name.replace(/-head-svc$/, '');
    if (!cluster) throw new Error(`${hostname} is not the Service of a Ray head`);
    const head = dashboardUrl.replace('{namespace}', namespace).replace('{cluster}', cluster);
    return `${head}${pathname}${search}`;
  }

  const server = createServer((incoming, outgoing) => {
    const refuse = (error: Error) =>
      outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end(error.message);
    const { method, headers } = incoming;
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
