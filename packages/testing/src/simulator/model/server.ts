// Serves the store through the API server's REST routes.
import type { HttpRequest } from '@headway-k8s/core/internal';
import { valueAt, type Draft, type Stored } from './objects.js';
import { Refusal, type Change, type DeleteOptions, type Store } from './store.js';

export interface Route {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string | undefined;
  readonly subresource: string | undefined;
  readonly query: URLSearchParams;
  readonly isMetadataOnly: boolean;
}

export interface Answer {
  readonly status: number;
  readonly text: string;
}

const PATH =
  /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/))?\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;

const statusOf = ({ code, reason, message }: Refusal) => ({
  kind: 'Status',
  status: 'Failure',
  code,
  reason,
  message,
});
export const refused = (refusal: Refusal): Answer => ({
  status: refusal.code,
  text: JSON.stringify(statusOf(refusal)),
});

export const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: statusOf(new Refusal(410, 'Expired', 'too old resource version')) })}\n`;

const byName = (a: Stored, b: Stored) => (a.metadata.name < b.metadata.name ? -1 : 1);

const shown = ({ isMetadataOnly }: Route, object: Stored) =>
  isMetadataOnly ? { metadata: object.metadata } : object;

const REQUIREMENT = /(!?)([^\s,=!()]+)(?:(=|!=)([^,]*)| (in|notin) \(([^)]*)\))?/g;

/** Whether an object is one that a list's or a watch's query asks for. */
function selectorOf(query: URLSearchParams, namespace: string | undefined) {
  const labels = [...(query.get('labelSelector') ?? '').matchAll(REQUIREMENT)].map(
    ([, not, key = '', sign, value, word, values]) => {
      const among = sign ? [value] : values?.split(',');
      const isNegated = not === '!' || sign === '!=' || word === 'notin';
      return ({ metadata }: Stored) => {
        const found = metadata.labels?.[key];
        return (found !== undefined && (among?.includes(found) ?? true)) !== isNegated;
      };
    },
  );
  const fields = [...(query.get('fieldSelector') ?? '').matchAll(REQUIREMENT)].map(
    ([, , path = '', , value]) =>
      (object: Stored) =>
        valueAt(object, path.split('.')) === value,
  );
  const tests = [...labels, ...fields];
  return (object: Stored) =>
    (namespace === undefined || object.metadata.namespace === namespace) &&
    tests.every((test) => test(object));
}

export class Server {
  /** The changes of each kind, for a watch that starts from an old resourceVersion. */
  private readonly history = new Map<string, Change[]>();
  private readonly watchers = new Map<string, Set<(change: Change) => void>>();
  private compactedTo = 0;

  constructor(readonly store: Store) {
    store.listeners.add((change) => {
      const { kind } = change.after;
      const past = this.history.get(kind) ?? [];
      this.history.set(kind, past);
      past.push(change);
      for (const watcher of this.watchers.get(kind) ?? []) watcher(change);
    });
  }

  compact(): void {
    this.history.clear();
    this.compactedTo = this.store.version;
  }

  /** Undefined for a kind that is not served. */
  route({ path, headers }: HttpRequest): Route | undefined {
    const [pathname = '', search] = path.split('?');
    const [, core, group = '', namespace, plural = '', name, subresource] =
      PATH.exec(pathname) ?? [];
    const kind = this.store.resourceAt(core ?? group, plural)?.kind;
    const isMetadataOnly = headers['Accept']?.includes('PartialObjectMetadata') ?? false;
    const query = new URLSearchParams(search);
    return kind ? { kind, namespace, name, subresource, query, isMetadataOnly } : undefined;
  }

  /** Answers any request except a watch. */
  answer(request: HttpRequest, by: string): Answer {
    const route = this.route(request);
    if (!route) return { status: 404, text: '404 page not found' };
    try {
      const execute = () => this.execute(request, route, by);
      const text = JSON.stringify(
        route.query.has('dryRun') ? this.store.dryRun(execute) : execute(),
      );
      return { status: request.method === 'POST' ? 201 : 200, text };
    } catch (error) {
      if (error instanceof Refusal) return refused(error);
      throw error;
    }
  }

  /**
   * Sends each event as a line. Returns a function that stops the watch, or undefined if the
   * version has expired.
   */
  watch(route: Route, send: (line: string) => void): (() => void) | undefined {
    const { kind, query, namespace } = route;
    const since = Number(query.get('resourceVersion'));
    if (since < this.compactedTo) return undefined;
    const isSelected = selectorOf(query, namespace);
    const watcher = ({ before, after, isGone }: Change) => {
      const was = before && isSelected(before);
      const is = !isGone && isSelected(after);
      if (!was && !is) return;
      const { resourceVersion } = after.metadata;
      const object =
        is || !before ? after : { ...before, metadata: { ...before.metadata, resourceVersion } };
      const type = is ? (was ? 'MODIFIED' : 'ADDED') : 'DELETED';
      send(`${JSON.stringify({ type, object: shown(route, object) })}\n`);
    };
    for (const change of this.history.get(kind) ?? [])
      if (Number(change.after.metadata.resourceVersion) > since) watcher(change);
    const watchers = this.watchers.get(kind) ?? new Set();
    this.watchers.set(kind, watchers.add(watcher));
    return () => void watchers.delete(watcher);
  }

  private execute({ method, body = '{}' }: HttpRequest, route: Route, by: string): object {
    const { store } = this;
    const { kind, namespace, name = '', subresource, query } = route;
    const address = { kind, metadata: { namespace, name } };
    const sent = JSON.parse(body) as Draft & DeleteOptions;
    switch (method) {
      case 'GET': {
        if (!name) {
          const items = store.list(kind).filter(selectorOf(query, namespace)).sort(byName);
          const metadata = { resourceVersion: String(store.version) };
          return { metadata, items: items.map((one) => shown(route, one)) };
        }
        const found = store.get(kind, address.metadata);
        if (!found) throw new Refusal(404, 'NotFound', `${kind} "${name}" not found`);
        return shown(route, found);
      }
      case 'POST':
        return store.create(kind, { ...sent, metadata: { ...sent.metadata, namespace } }, by);
      case 'PUT':
        throw new Refusal(405, 'MethodNotAllowed', 'the model takes patches only');
      case 'PATCH': {
        const manager = query.get('fieldManager');
        if (manager) return store.applyStatus(address, sent, manager, by);
        return store.patch(address, sent, by, { ofStatus: subresource === 'status' });
      }
      case 'DELETE': {
        const last = store.delete(address, sent, by);
        return store.current(last) || kind === 'Pod'
          ? last
          : { kind: 'Status', metadata: {}, status: 'Success' };
      }
    }
  }
}
