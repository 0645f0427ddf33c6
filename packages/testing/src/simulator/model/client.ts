import { ApiClient } from '@headway-k8s/core/internal';
import { World } from '../world.js';
import { EXPIRED } from './server.js';
import { Stream } from './stream.js';

/** A client of an empty model, with no delays and no controllers, for the contract tests. */
export function modelClient(): ApiClient {
  const { server } = new World(1);
  return new ApiClient({
    server: 'the model',
    close: () => undefined,
    send(request) {
      const route = server.route(request);
      if (!route?.query.has('watch')) {
        const { status, text } = server.answer(request, 'test');
        return Promise.resolve({ status, headers: {}, body: Stream.of(text) });
      }
      const body = new Stream();
      const stop = server.watch(route, (line) => body.push(line));
      if (!stop) body.push(EXPIRED);
      request.signal.addEventListener('abort', () => {
        stop?.();
        body.end();
      });
      return Promise.resolve({ status: 200, headers: {}, body });
    },
  });
}
