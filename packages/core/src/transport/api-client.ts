import { parseJson, stringifyJson } from '../objects/json.js';
import { isIncluded, apiVersionOf, type Kind } from '../objects/kind.js';
import type { KubeObject, Manifest, ObjectName } from '../objects/object.js';
import { selectorText, type Selection } from '../objects/selectors.js';
import { ApiError, hasCode, type Status } from './api-error.js';
import { eachListItem, type PageRequest } from './pager.js';
import { isPathSegment, pathOf, type Query } from '../objects/api-paths.js';
import { Requester, type CallOptions, type RequesterOptions } from './requester.js';
import type { HttpRequest, HttpResponse, Transport } from './transport.js';

export interface WatchEvent<T> {
  /** A bookmark's object holds only a version. */
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

interface WriteCall extends CallOptions {
  readonly subresource?: string;
  readonly dryRun?: boolean;
}

interface ListCall extends Selection, CallOptions {
  /** Lets the API server answer from its watch cache, which may be a moment behind. */
  readonly cached?: boolean;
}

interface WatchCall extends Selection, CallOptions {
  readonly resourceVersion: string;
  readonly timeoutSeconds: number;
  readonly silenceMs: number;
  readonly onOpen?: () => void;
}

interface DeleteCall extends Omit<WriteCall, 'subresource'> {
  readonly preconditions?: { readonly uid: string; readonly resourceVersion?: string };
  readonly propagation?: 'Foreground' | 'Background' | 'Orphan';
  readonly gracePeriodSeconds?: number;
}

/** Asks for any version. Plain version 0 means the same, but makes the server ignore the limit. */
const FROM_WATCH_CACHE = { resourceVersion: '1', resourceVersionMatch: 'NotOlderThan' };
const JSON_TYPE = 'application/json';

function accept(kind: Kind, suffix: '' | 'List' = ''): Record<string, string> {
  const partial = `${JSON_TYPE};as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1`;
  return { Accept: kind.metadataOnly ? partial : JSON_TYPE };
}

function selectionQuery({ labels = {}, fields = {} }: Selection): Query {
  const equalities = Object.entries(fields).map(
    ([field, value]) => `${field}=${value.replace(/[\\,=]/g, '\\$&')}`,
  );
  return { labelSelector: selectorText(labels), fieldSelector: equalities.join() };
}

function typeOf(kind: Kind): Pick<KubeObject, 'apiVersion' | 'kind'> {
  return { apiVersion: apiVersionOf(kind), kind: kind.kind };
}

/** Adds `apiVersion` and `kind`, which list items and metadata-only replies lack. */
function typed<T extends KubeObject>(kind: Kind<T>, object: unknown): T {
  return Object.assign(object as T, typeOf(kind));
}

/**
 * A client that sends and returns raw JSON, so no field is dropped. It has no PUT, which could
 * overwrite unknown fields.
 */
export class ApiClient {
  private readonly requester: Requester;

  constructor(
    private readonly transport: Transport,
    /** The namespace of the kubeconfig's context, or of the Pod. */
    readonly defaultNamespace = 'default',
    private readonly options: RequesterOptions = {},
  ) {
    this.requester = new Requester(transport, options);
  }

  /** A client on the same connections whose requests never queue behind this one's. */
  with(options: RequesterOptions): ApiClient {
    return new ApiClient(this.transport, this.defaultNamespace, { ...this.options, ...options });
  }

  /** A client on the same connections, whose requests pass through `intercept`. */
  through(intercept: (transport: Transport) => Transport): ApiClient {
    return new ApiClient(intercept(this.transport), this.defaultNamespace, this.options);
  }

  async get<T extends KubeObject>(
    kind: Kind<T>,
    name: ObjectName,
    call: CallOptions = {},
  ): Promise<T | undefined> {
    if (!isPathSegment(name.name)) return undefined;
    try {
      const path = pathOf(kind, name);
      const request = { ...call, method: 'GET', path, headers: accept(kind) } as const;
      const object = typed(kind, await this.requester.json(request));
      return isIncluded(kind, object) ? object : undefined;
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  /** Lists in pages. A watch from the returned version misses no change to any item. */
  async list<T extends KubeObject>(
    kind: Kind<T>,
    call: ListCall = {},
    /** Applied as each page arrives, so that a long list is never held whole. */
    shrink = (item: T): T => item,
  ): Promise<{ items: T[]; resourceVersion: string }> {
    const items: T[] = [];
    const fetchPage = ({ maxBytes, ...page }: PageRequest) => {
      const query = {
        ...selectionQuery(call),
        ...page,
        ...(call.cached && !page.continue ? FROM_WATCH_CACHE : {}),
      };
      const path = pathOf(kind, { namespace: call.namespace }, query);
      const headers = accept(kind, 'List');
      return this.requester.sized({ ...call, method: 'GET', path, headers, maxBytes });
    };
    const resourceVersion = await eachListItem(fetchPage, (item) => {
      this.options.onListed?.();
      const object = typed(kind, item);
      if (isIncluded(kind, object)) items.push(shrink(object));
    });
    return { items, resourceVersion };
  }

  /** Makes one watch request. Use `watchKind` for a watch that resumes and relists. */
  async *watch<T extends KubeObject>(
    kind: Kind<T>,
    call: WatchCall,
  ): AsyncGenerator<WatchEvent<T>> {
    const { resourceVersion, timeoutSeconds } = call;
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds };
    const path = pathOf(kind, { namespace: call.namespace }, { ...selectionQuery(call), ...query });
    for await (const line of this.requester.lines({
      ...call,
      method: 'GET',
      path,
      headers: accept(kind),
    })) {
      const event = parseJson(line) as WatchEvent<unknown> | { type: 'ERROR'; object: Status };
      if (event.type === 'ERROR') throw new ApiError(event.object.code ?? 500, event.object);
      const object = typed(kind, event.object);
      // An object that is left out still shows how far the watch has come.
      yield { type: isIncluded(kind, object) ? event.type : 'BOOKMARK', object };
    }
  }

  /** The lines of a subresource such as a Pod's `log`. */
  lines(
    kind: Kind,
    name: ObjectName,
    subresource: string,
    query: Query = {},
    call: CallOptions = {},
  ): AsyncGenerator<string> {
    const path = pathOf(kind, { ...name, subresource }, query);
    return this.requester.lines({ ...call, method: 'GET', path, headers: {}, silenceMs: Infinity });
  }

  create<T extends KubeObject>(
    kind: Kind<T>,
    manifest: Manifest<T>,
    call: WriteCall = {},
  ): Promise<T> {
    const { namespace, name } = manifest.metadata;
    const address = { namespace, name: call.subresource && name };
    return this.write('POST', kind, address, JSON_TYPE, { ...typeOf(kind), ...manifest }, call);
  }

  /** A JSON merge patch. Put `metadata.resourceVersion` in it to make it conditional. */
  patch<T extends KubeObject>(
    kind: Kind<T>,
    name: ObjectName,
    patch: object,
    call: WriteCall = {},
  ): Promise<T> {
    return this.write('PATCH', kind, name, 'application/merge-patch+json', patch, call);
  }

  /** Server-side apply, taking ownership of any field that another manager holds. */
  apply<T extends KubeObject>(
    kind: Kind<T>,
    fields: { readonly metadata: ObjectName },
    call: WriteCall & { readonly manager: string },
  ): Promise<T> {
    const body = { ...typeOf(kind), ...fields };
    const query = { fieldManager: call.manager, force: true };
    return this.write(
      'PATCH',
      kind,
      fields.metadata,
      'application/apply-patch+yaml',
      body,
      call,
      query,
    );
  }

  /** Returns the object if it still exists, as with finalizers, and otherwise undefined. */
  async delete<T extends KubeObject>(
    kind: Kind<T>,
    name: ObjectName,
    call: DeleteCall = {},
  ): Promise<T | undefined> {
    const { preconditions, gracePeriodSeconds, propagation = 'Background' } = call;
    // Put `dryRun` in the body, since the API server ignores the query of a delete that has one.
    const dryRun = call.dryRun ? ['All'] : undefined;
    const body = { preconditions, gracePeriodSeconds, propagationPolicy: propagation, dryRun };
    try {
      const reply = await this.write('DELETE', kind, name, JSON_TYPE, body, call);
      return reply.metadata.deletionTimestamp && !isErased(reply) ? reply : undefined;
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  /** Any other path, such as `/version` or a discovery document. With a body, it is a POST. */
  request(path: string, body?: object, call: CallOptions = {}): Promise<unknown> {
    const headers = { Accept: JSON_TYPE, 'Content-Type': JSON_TYPE };
    return this.requester.json({
      ...call,
      method: body ? 'POST' : 'GET',
      path,
      headers,
      body: body && stringifyJson(body),
    });
  }

  /**
   * Sends a request with no limit, retry or timeout, for paths that the API server only proxies.
   */
  send(request: HttpRequest): Promise<HttpResponse> {
    return this.transport.send(request);
  }

  /** Closes the connections, which clients made by `with` share. */
  close(): void {
    this.transport.close();
  }

  private async write<T extends KubeObject>(
    method: HttpRequest['method'],
    kind: Kind<T>,
    { namespace, name }: Partial<ObjectName>,
    contentType: string,
    body: object,
    call: WriteCall,
    query: Query = {},
  ): Promise<T> {
    const { subresource, dryRun } = call;
    const path = pathOf(
      kind,
      { namespace, name, subresource },
      { ...query, dryRun: dryRun ? 'All' : undefined },
    );
    const headers = { Accept: JSON_TYPE, 'Content-Type': contentType };
    return (await this.requester.json({
      ...call,
      method,
      path,
      headers,
      body: stringifyJson(body),
    })) as T;
  }
}

/** Whether a write's reply is the last state of an object that the write itself removed. */
export function isErased(object: KubeObject): boolean {
  const { deletionTimestamp, deletionGracePeriodSeconds, finalizers = [] } = object.metadata;
  // A Namespace keeps finalizers in its spec as well.
  const held = finalizers.length > 0 || object.kind === 'Namespace';
  return deletionTimestamp !== undefined && !deletionGracePeriodSeconds && !held;
}
