import type { Dial } from './outside.js';
import { pathOf } from '../objects/api-paths.js';
import { ACCESS_REVIEW, SELF_ACCESS_REVIEW, TOKEN_REVIEW } from './reviews.js';
import type { HttpRequest, Transport } from './transport.js';

/** Reviews are POSTs, but the API server stores nothing for them, so they are allowed. */
const REVIEWS = [TOKEN_REVIEW, ACCESS_REVIEW, SELF_ACCESS_REVIEW].map((kind) => pathOf(kind, {}));

const refuse = ({ method, path }: HttpRequest): Promise<never> =>
  Promise.reject(new Error(`this process only reads, so it does not send ${method} ${path}`));

export function readOnlyTransport(transport: Transport): Transport {
  return {
    server: transport.server,
    close: () => transport.close(),
    send(request) {
      const { method, path } = request;
      const reads = method === 'GET' || (method === 'POST' && REVIEWS.includes(path));
      return reads ? transport.send(request) : refuse(request);
    },
  };
}

export function readOnlyDial(dial: Dial): Dial {
  return (origin, request) => (request.method === 'GET' ? dial(origin, request) : refuse(request));
}
