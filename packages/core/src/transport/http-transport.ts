import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Timeout } from '../time/deadline.js';
import { dropIdleConnections } from './agent.js';
import type { Credential, Credentials } from './credentials.js';
import type { HttpRequest, HttpResponse, Transport } from './transport.js';

function decoded(response: http.IncomingMessage): AsyncIterable<string> {
  if (response.headers['content-encoding'] !== 'gzip') return response.setEncoding('utf8');
  // An error on either side reaches the reader, as the pipeline destroys both streams with it.
  return pipeline(response, createGunzip({ chunkSize: 65_536 }), () => undefined).setEncoding(
    'utf8',
  );
}

export class HttpTransport implements Transport {
  constructor(
    readonly server: string,
    private readonly credentials: Credentials,
    /** These override a request's own headers. */
    private readonly headers: HttpRequest['headers'],
  ) {}

  async send(request: HttpRequest): Promise<HttpResponse> {
    const credential = this.credentials.get();
    let response = await this.sendAs(await credential, request);
    if (response.statusCode === 401) {
      response.resume();
      this.credentials.reject(credential);
      response = await this.sendAs(await this.credentials.get(), request);
    }
    const { statusCode = 0, headersDistinct } = response;
    return { status: statusCode, headers: headersDistinct, body: decoded(response) };
  }

  close(): void {
    this.credentials.close();
  }

  private sendAs(credential: Credential, request: HttpRequest): Promise<http.IncomingMessage> {
    const { agent } = credential;
    const { method, signal } = request;
    // Send bytes, since with a string body Node would encode the headers as UTF-8 a second time.
    const body = request.body === undefined ? undefined : Buffer.from(request.body);
    const headers = {
      // Node sends a DELETE's body correctly only if it is given the length.
      ...(body === undefined ? {} : { 'Content-Length': body.length }),
      ...credential.headers,
      ...request.headers,
      ...this.headers,
    };
    const { request: open } = this.server.startsWith('https:') ? https : http;

    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const outgoing = open(this.server + request.path, { method, agent, headers }, resolve);
      const abort = (): void => {
        outgoing.destroy(signal.reason as Error);
        // Reject here, since a request that is still waiting for a proxy emits no error.
        reject(signal.reason as Error);
        // After a timeout, drop the idle connections too, since they are probably just as dead.
        if (signal.reason instanceof Timeout) dropIdleConnections(agent);
      };
      signal.addEventListener('abort', abort);
      outgoing.on('close', () => signal.removeEventListener('abort', abort));
      outgoing.on('error', reject).end(body);
    });
  }
}
