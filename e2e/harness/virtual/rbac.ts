import { Stream } from '@headway-k8s/testing/internal';

const VERBS = { POST: 'create', PATCH: 'patch', DELETE: 'delete' };

export const reply = (status: number, body: unknown) => ({
  status,
  headers: {},
  body: Stream.of(typeof body === 'string' ? body : JSON.stringify(body)),
});

/** A transport that refuses what `allows(verb, route)` does not. */
export function underRbac(network, server, allows) {
  function send(request) {
    const route = server.route(request);
    if (!route) return network.send(request);
    const read = route.query.has('watch') ? 'watch' : route.name ? 'get' : 'list';
    const verb = VERBS[request.method] ?? read;
    if (allows(verb, route)) return network.send(request);
    const message = `${verb} ${request.path} is forbidden`;
    return Promise.resolve(reply(403, { kind: 'Status', code: 403, reason: 'Forbidden', message }));
  }
  return { server: network.server, close: () => network.close(), send };
}
