// Nothing runs in a simulated Pod, so a suite's `exec` is answered in front of the API server.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { REMOTE_COMMAND_PROTOCOL, serveRemoteCommand } from '@headway-k8s/cluster/internal';
import { parse } from 'yaml';
import { kubeconfigText } from '../harness/kubeconfig.js';
import type { World } from '../harness/world.js';

/** Gives a command's output, or throws if the command fails. */
export type Command = (namespace: string, argv: readonly string[], pod: string) => Promise<string>;

const SWITCHED = [
  'HTTP/1.1 101 Switching Protocols',
  'Connection: Upgrade',
  'Upgrade: SPDY/3.1',
  `X-Stream-Protocol-Version: ${REMOTE_COMMAND_PROTOCOL}`,
  '\r\n',
].join('\r\n');

/** Every other request of a client with this `kubeconfig` goes on to the API server. */
export async function startExecProxy({ cluster }: World, command: Command) {
  const { clusters, users } = parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const [{ cluster: api }] = clusters;
  const [{ user }] = users;
  const [ca, cert, key] = [
    api['certificate-authority-data'],
    user['client-certificate-data'],
    user['client-key-data'],
  ].map((data) => Buffer.from(data, 'base64'));

  const server = createServer((incoming, outgoing) => {
    const { method, url: path } = incoming;
    const { host, ...headers } = incoming.headers;
    const onward = request(api.server, { method, path, headers, ca, cert, key }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, outgoing, () => undefined);
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  });
  server.on('upgrade', ({ url }, socket, head) => {
    const { pathname, searchParams: query } = new URL(url, api.server);
    const [, namespace, pod] = /\/namespaces\/([^/]+)\/pods\/([^/]+)/.exec(pathname) ?? [];
    // A kubelet has other names for the streams than the API server has.
    query.set('output', String(Number(query.has('stdout'))));
    query.set('error', String(Number(query.has('stderr'))));
    socket.on('error', () => undefined).unshift(head);
    socket.write(SWITCHED);
    void serveRemoteCommand(socket, query, async ({ argv, stdout }) => {
      stdout?.write(await command(namespace, argv, pod));
      return 0;
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  const kubeconfig = join(cluster.privateDirectory, 'exec-proxy.kubeconfig');
  writeFileSync(
    kubeconfig,
    kubeconfigText({ server: `http://127.0.0.1:${server.address().port}` }),
  );
  return {
    kubeconfig,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
