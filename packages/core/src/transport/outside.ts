import http from 'node:http';
import https from 'node:https';
import type { OutsideCall } from '../decision/outside.js';
import type { HttpRequest, HttpResponse, Transport } from './transport.js';

/** Sends a request, without credentials, to a server other than the API server. */
export type Dial = (origin: string, request: HttpRequest) => Promise<HttpResponse>;

export const systemDial: Dial = (origin, { method, path, headers, body, signal }) =>
  new Promise((resolve, reject) => {
    const { request } = origin.startsWith('https:') ? https : http;
    request(origin, { method, path, headers, signal }, (response) => {
      const { statusCode: status = 0, headersDistinct } = response;
      resolve({ status, headers: headersDistinct, body: response.setEncoding('utf8') });
    })
      .on('error', reject)
      .end(body);
  });

/**
 * Makes the HTTP calls of a source. They share no limit with any other request, so a hung one
 * blocks nothing.
 */
export function outsideCall(
  { dial, apiServer }: { readonly dial: Dial; readonly apiServer: Pick<Transport, 'send'> },
  deadline: AbortSignal,
): OutsideCall {
  // Abort without the timeout as the reason, or a silent proxy target would look like a silent API
  // server.
  const aborter = new AbortController();
  deadline.addEventListener('abort', () => aborter.abort());
  const { signal } = aborter;
  return {
    signal,
    async request({ url, method = 'GET', headers = {}, body, longestReply }) {
      const request = { method, headers, body, signal };
      const { origin, pathname, search } = URL.parse(url) ?? {};
      const response = await (origin
        ? dial(origin, { ...request, path: `${pathname ?? ''}${search ?? ''}` })
        : apiServer.send({ ...request, path: url }));
      let text = '';
      for await (const chunk of response.body) {
        text += chunk;
        if (text.length > longestReply)
          throw new Error(`the reply is longer than ${longestReply} characters`);
      }
      return { status: response.status, text };
    },
  };
}
