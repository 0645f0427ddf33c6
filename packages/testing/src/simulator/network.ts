// Carries one process's requests to the model API server, and injects faults into them.
import type { HttpRequest, HttpResponse, Transport } from '@headway-k8s/core/internal';
import type { Ray } from './cluster/ray.js';
import type { Stored } from './model/objects.js';
import { EXPIRED, refused, type Answer, type Route } from './model/server.js';
import { Refusal } from './model/store.js';
import { Stream } from './model/stream.js';
import type { World } from './world.js';

interface Host {
  readonly isDead: boolean;
  after(ms: number, callback: () => void): void;
  crash(): void;
}

export interface NetworkOptions {
  readonly ray: Ray;
  logOf(pod: Stored | undefined): Answer;
  /** The probability of each fault, for one request. */
  readonly faultOdds: number;
  /** The kinds that a webhook refuses to have created. */
  readonly refusedKinds: ReadonlySet<string>;
}

export interface Watch {
  readonly kind: string;
  lagUntil: number;
  drop(): void;
}

const REFUSALS = {
  'conflict (409)': new Refusal(409, 'Conflict', 'Operation cannot be fulfilled'),
  'throttling (429)': new Refusal(429, 'TooManyRequests', 'too many requests'),
  'server error (5xx)': new Refusal(500, 'InternalError', 'etcdserver: request timed out'),
};
const READ_FAULTS = ['throttling (429)', 'server error (5xx)', 'stale list'] as const;
// prettier-ignore
const WRITE_FAULTS = [
  'conflict (409)', 'throttling (429)', 'server error (5xx)',
  'crash before a write', 'crash after a write', 'lost reply', 'late write',
] as const;
export const REQUEST_FAULTS = [...new Set([...READ_FAULTS, ...WRITE_FAULTS])];

const BOOKMARK_MS = 60_000;

type Reply = (response: Answer | Stream | Error, delayMs?: number) => void;

export class Network implements Transport {
  readonly server = 'the model';
  readonly watches = new Set<Watch>();

  constructor(
    private readonly world: World,
    private readonly operator: string,
    private readonly host: Host,
    private readonly options: NetworkOptions,
  ) {}

  send(request: HttpRequest): Promise<HttpResponse> {
    return this.exchange(request, (reply) => this.serve(request, reply));
  }

  dial(request: HttpRequest): Promise<HttpResponse> {
    const { ray } = this.options;
    return this.exchange(request, (reply) => {
      const hangs = this.world.time.elapsed < ray.hangsUntil;
      // A dashboard that hangs may or may not have carried out the request.
      if (hangs && this.world.dice.chance(0.5)) return;
      const answer = ray.answer(request.path, request.body) ?? new Error('connect ECONNREFUSED');
      if (!hangs) reply(answer);
    });
  }

  close(): void {
    for (const watch of this.watches) watch.drop();
  }

  private exchange({ signal }: HttpRequest, serve: (reply: Reply) => void): Promise<HttpResponse> {
    const { dice, time } = this.world;
    return new Promise((resolve, reject) => {
      if (this.host.isDead) return;
      signal.throwIfAborted();
      const abort = () => reject(new Error('aborted'));
      signal.addEventListener('abort', abort);
      const reply: Reply = (response, delayMs = dice.between(1, 12)) =>
        this.host.after(delayMs, () => {
          signal.removeEventListener('abort', abort);
          if (response instanceof Error) reject(response);
          else if (response instanceof Stream)
            resolve({ status: 200, headers: {}, body: response });
          else resolve({ status: response.status, headers: {}, body: Stream.of(response.text) });
        });
      time.after(dice.between(1, 12), () => serve(reply));
    });
  }

  private serve(request: HttpRequest, reply: Reply): void {
    const { server, dice, time } = this.world;
    const route = server.route(request);
    const answer = () => server.answer(request, this.operator);
    const fault = this.faultFor(request, route);
    if (fault) this.world.count(fault, `${this.operator}: ${request.method} ${request.path}`);

    if (fault === 'crash after a write' || fault === 'lost reply') answer();
    switch (fault) {
      case 'crash before a write':
      case 'crash after a write':
        this.host.crash();
        break;
      case 'lost reply':
        reply(
          dice.chance(0.5) ? new Error('socket hang up') : refused(REFUSALS['server error (5xx)']),
        );
        break;
      case 'late write':
        time.after(dice.between(20, 3000), answer);
        if (request.method === 'POST' && /\/pods(\?|$)/.test(request.path))
          this.world.hasLatePod = true;
        reply(new Error('socket hang up'));
        break;
      case 'stale list':
        reply(answer(), dice.between(1000, 15_000));
        break;
      case undefined:
        reply(this.withoutFault(request, route));
        break;
      default:
        reply(refused(REFUSALS[fault]));
    }
  }

  private withoutFault(request: HttpRequest, route: Route | undefined): Answer | Stream {
    const { world, options } = this;
    if (route?.query.has('watch')) return this.watch(request, route);
    if (route?.subresource === 'log')
      return options.logOf(world.store.get('Pod', { ...route, name: route.name ?? '' }));
    if (route && request.method === 'POST' && options.refusedKinds.has(route.kind))
      return refused(new Refusal(403, 'Forbidden', 'admission webhook denied the request'));
    return world.server.answer(request, this.operator);
  }

  private faultFor({ method }: HttpRequest, route: Route | undefined) {
    const { dice, isStormy } = this.world;
    const faults = method === 'GET' ? READ_FAULTS : WRITE_FAULTS;
    if (!isStormy || !dice.chance(this.options.faultOdds * faults.length)) return undefined;
    const fault = dice.pick(faults);
    const isList = route?.name === undefined && !route?.query.has('watch');
    return fault === 'stale list' && !isList ? undefined : fault;
  }

  private watch({ signal }: HttpRequest, route: Route): Stream {
    const { time, server, store, dice } = this.world;
    const stream = new Stream();
    let deliveredAt = 0;
    const deliver = (step: () => void) => {
      deliveredAt = Math.max(deliveredAt, watch.lagUntil, time.elapsed + dice.between(1, 15));
      this.host.after(deliveredAt - time.elapsed, step);
    };
    const end = (error?: Error) => {
      if (!this.watches.delete(watch)) return;
      stop?.();
      deliver(() => stream.end(error));
    };
    const watch: Watch = { kind: route.kind, lagUntil: 0, drop: () => end(new Error('aborted')) };
    this.watches.add(watch);
    const send = (line: string) => deliver(() => stream.push(line));
    const stop = server.watch(route, send);
    signal.addEventListener('abort', () => {
      stream.end(new Error('aborted'));
      end();
    });

    const endsAt = time.elapsed + Number(route.query.get('timeoutSeconds')) * 1000;
    const tick = () => {
      if (time.elapsed >= endsAt || !store.serves(route.kind)) end();
      if (!this.watches.has(watch)) return;
      send(
        `${JSON.stringify({ type: 'BOOKMARK', object: { metadata: { resourceVersion: String(store.version) } } })}\n`,
      );
      time.after(BOOKMARK_MS, tick);
    };
    time.after(BOOKMARK_MS, tick);
    if (!stop) send(EXPIRED);
    if (!stop || signal.aborted || this.host.isDead) end();
    return stream;
  }
}
