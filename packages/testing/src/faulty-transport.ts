import { once } from 'node:events';
import { Readable } from 'node:stream';
import type { HttpRequest, HttpResponse, Transport } from '@headway-k8s/core/internal';

export interface RequestMatch {
  readonly method?: HttpRequest['method'];
  /** Text that the path, with its query, must contain. */
  readonly path: string;
  /** Text that the body must contain. */
  readonly body?: string;
}

/** Handles a request in place of the API server. Calling `pass` forwards the request. */
export type Fault = (pass: () => Promise<HttpResponse>) => Promise<HttpResponse>;

function matches(
  request: HttpRequest,
  { method = request.method, path, body = '' }: RequestMatch,
): boolean {
  return (
    request.method === method && request.path.includes(path) && (request.body ?? '').includes(body)
  );
}

/** Answers in the API server's place. */
export function answerWith(
  code: number,
  message: string,
  headers: HttpResponse['headers'] = {},
): Fault {
  const status = JSON.stringify({ kind: 'Status', code, message });
  return () => Promise.resolve({ status: code, headers, body: Readable.from([status]) });
}

/** The API server handles the request, but the client gets a connection error. */
export const loseReply: Fault = async (pass) => {
  await Readable.from((await pass()).body).toArray();
  throw new Error('socket hang up');
};

/** A transport to a real API server that records requests and injects faults. */
export class FaultyTransport implements Transport {
  readonly server: string;
  private readonly log: HttpRequest[] = [];
  private readonly faults = new Set<{ match: RequestMatch; fault: Fault; left: number }>();
  private readonly gates = new Set<{ path: string; opened: Promise<void> }>();

  constructor(private readonly real: Transport) {
    this.server = real.server;
  }

  requests(match: RequestMatch): HttpRequest[] {
    return this.log.filter((request) => matches(request, match));
  }

  /** Applies a fault to matching requests. Returns a function that removes it. */
  inject(match: RequestMatch, fault: Fault, times = Infinity): () => void {
    const entry = { match, fault, left: times };
    this.faults.add(entry);
    return () => this.faults.delete(entry);
  }

  /** Delays the events of watches on a path. Returns a function that delivers them. */
  lagWatch(path: string): () => void {
    let open: () => void;
    const gate = { path, opened: new Promise<void>((resolve) => (open = resolve)) };
    this.gates.add(gate);
    return () => {
      this.gates.delete(gate);
      open();
    };
  }

  async send(request: HttpRequest): Promise<HttpResponse> {
    this.log.push(request);
    const entry = [...this.faults].find(({ match, left }) => left > 0 && matches(request, match));
    if (entry) entry.left--;
    const pass = (): Promise<HttpResponse> => this.real.send(request);
    const response = await (entry ? entry.fault(pass) : pass());
    return request.path.includes('watch=true')
      ? { ...response, body: this.gated(request, response.body) }
      : response;
  }

  close(): void {
    this.real.close();
  }

  private async *gated(
    { path, signal }: HttpRequest,
    body: AsyncIterable<string>,
  ): AsyncGenerator<string> {
    const aborted = once(signal, 'abort');
    for await (const chunk of body) {
      for (const gate of this.gates)
        if (path.includes(gate.path)) await Promise.race([gate.opened, aborted]);
      yield chunk;
    }
  }
}
