import { listLive, readId, type Read } from '../cache/live-reads.js';
import type { ListQuery, NotInstalled } from '../decision/view.js';
import { messageOf } from '../input/user-error.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import { keyOf, type KubeObject, type ObjectName } from '../objects/object.js';
import { isSelected } from '../objects/selectors.js';
import { nameFor, queryFor } from '../runtime/fetcher.js';
import type { ApiClient } from '../transport/api-client.js';
import { hasCode } from '../transport/api-error.js';

/** The objects that a read found, or why it could not be made. */
export type ReadResult<T = KubeObject> =
  | { readonly found: readonly T[]; readonly unseen?: undefined }
  | { readonly found?: undefined; readonly unseen: string };

/**
 * Whether the API server would answer a read with this object, given that it is of the read's kind.
 */
export function isAskedFor(read: Read, object: KubeObject): boolean {
  if ('name' in read) return keyOf(nameFor(read.kind, object.metadata)) === keyOf(read.name);
  const { labels: matchLabels, ...rest } = read.query;
  return isSelected({ ...rest, labels: { matchLabels } }, object);
}

/**
 * Makes each read once and remembers the result, so that all decisions which share it see the same
 * objects.
 */
export class ReadCache {
  private readonly asked = new Map<string, Promise<ReadResult>>();
  private readonly answered = new Map<string, ReadResult>();

  constructor(
    private readonly ask: (read: Read) => Promise<ReadResult>,
    readonly notInstalled: (kind: Kind) => NotInstalled | undefined,
  ) {}

  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<ReadResult<T>> {
    return this.fetch({ kind, name: nameFor(kind, name) }) as Promise<ReadResult<T>>;
  }

  list<T extends KubeObject>(kind: Kind<T>, query: ListQuery): Promise<ReadResult<T>> {
    return this.fetch({ kind, query: queryFor(kind, query) }) as Promise<ReadResult<T>>;
  }

  /** The result of a read, if it has arrived. */
  peek(read: Read): ReadResult | undefined {
    return this.answered.get(readId(read));
  }

  fetch(read: Read): Promise<ReadResult> {
    const id = readId(read);
    const asking =
      this.asked.get(id) ??
      this.ask(read).then((result) => {
        this.answered.set(id, result);
        return result;
      });
    this.asked.set(id, asking);
    return asking;
  }
}

async function askLive(client: ApiClient, read: Read): Promise<ReadResult> {
  const { kind } = read;
  try {
    if ('query' in read) {
      // Use the watch cache, or the server may decode a whole namespace from etcd to match one
      // label.
      return { found: await listLive(client, kind, read.query, {}, { cached: true }) };
    }
    const object = await client.get(kind, read.name);
    return { found: object ? [object] : [] };
  } catch (error) {
    const { namespace } = 'query' in read ? read.query : read.name;
    const where = namespace ? ` in ${namespace}` : kind.namespaced ? ' in all namespaces' : '';
    const why = hasCode(error, 403) ? 'forbidden' : messageOf(error);
    return { unseen: `${resourceOf(kind)}${where}: ${why}` };
  }
}

/** Reads from a live cluster. */
export class Snapshot extends ReadCache {
  constructor(
    readonly client: ApiClient,
    notInstalled: ReadCache['notInstalled'],
  ) {
    super(
      async (read) => (notInstalled(read.kind) ? { found: [] } : askLive(client, read)),
      notInstalled,
    );
  }
}
