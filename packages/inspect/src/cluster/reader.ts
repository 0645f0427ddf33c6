// Two ways to list, so that a command and its `--watch` or `--follow` are the same code.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind, KubeObject, LabelSelector } from '@headway-k8s/core';
import { hasCode, messageOf, NoAnswer } from '@headway-k8s/core/internal';
import { watchKind, type KindWatch } from '@headway-k8s/core/runtime';
import { resourceName } from './discovery.js';
import type { Connection } from './connection.js';

export interface Selection {
  /** Undefined for all namespaces. */
  readonly namespace?: string;
  readonly labels?: LabelSelector;
  readonly fields?: Readonly<Record<string, string>>;
}

export interface Listing<T> {
  readonly found: readonly T[];
  /** Why `found` may be empty or out of date. A kind whose CRD is absent is simply empty. */
  readonly unseen?: string;
}

export interface Reader {
  list<T extends KubeObject>(kind: Kind<T>, selection?: Selection): Promise<Listing<T>>;
}

/** Changes that come together, such as to a job and to its Workload, are shown together. */
const SETTLE_MS = 200;

function unseenFor(kind: Kind, { namespace }: Selection, why: string): string {
  const where = kind.namespaced ? ` in ${namespace ?? 'all namespaces'}` : '';
  return `${resourceName(kind)}${where}: ${why}`;
}

export const isForbidden = (unseen: string): boolean => unseen.endsWith(': forbidden');

export const unseenIn = (listings: readonly Listing<unknown>[]): string[] => [
  ...new Set(listings.flatMap(({ unseen }) => unseen ?? [])),
];

/** Kinds that are unseen in the same place and for the same reason share a sentence. */
export function mergeUnseen(unseen: readonly string[]): string[] {
  const kindsBy = new Map<string, string[]>();
  for (const sentence of unseen) {
    const [kind = ''] = sentence.split(/[ :]/, 1);
    const rest = sentence.slice(kind.length);
    kindsBy.set(rest, [...(kindsBy.get(rest) ?? []), kind]);
  }
  return [...kindsBy].map(([rest, kinds]) => kinds.join(', ') + rest);
}

/** With `cached`, the API server answers from its watch cache, which is faster and may be a moment behind. */
export function readOnce({ client, discovery }: Connection, { cached = false } = {}): Reader {
  return {
    async list(kind, selection = {}) {
      const absence = discovery.notInstalled(kind);
      if (absence?.reason === 'CRDNotInstalled') return { found: [] };
      if (absence) return { found: [], unseen: unseenFor(kind, selection, absence.message) };
      try {
        return { found: (await client.list(kind, { ...selection, cached })).items };
      } catch (error) {
        const why = hasCode(error, 403) ? 'forbidden' : messageOf(error);
        return { found: [], unseen: unseenFor(kind, selection, why) };
      }
    },
  };
}

interface Feed {
  readonly watch: KindWatch<KubeObject>;
  readonly answered: Promise<void>;
  readonly departed: KubeObject[];
}

/** Answers each list from a watch, which it opens the first time that it is asked. */
export class Watcher implements Reader {
  private readonly feeds = new Map<string, Feed>();
  private hasChanged = false;
  private wake?: () => void;

  constructor(private readonly connection: Connection) {}

  /** A deleted object is listed once more, so that a job with a TTL of 0 still shows its result. */
  async list<T extends KubeObject>(kind: Kind<T>, selection: Selection = {}): Promise<Listing<T>> {
    const id = JSON.stringify([kind, selection]);
    const feed = this.feeds.get(id) ?? this.open(kind, selection);
    this.feeds.set(id, feed);
    await feed.answered;
    if (feed.departed.length > 0) this.notice();
    const why = this.troubleOf(kind, feed);
    const found = [...feed.departed.splice(0), ...feed.watch.list()] as T[];
    // In an outage every watch fails, so they share one message that names no kind.
    const { availability } = feed.watch;
    if (availability.state === 'failing' && availability.cause instanceof NoAnswer)
      return { found, unseen: `the cluster: ${availability.cause.message}` };
    return { found, unseen: why && unseenFor(kind, selection, why) };
  }

  /** Resolves once a list would give something new, or the signal is aborted. */
  async changed(signal: AbortSignal): Promise<void> {
    if (!this.hasChanged && !signal.aborted) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        signal.addEventListener('abort', this.notice);
      });
      signal.removeEventListener('abort', this.notice);
    }
    await sleep(SETTLE_MS);
    this.hasChanged = false;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.feeds.values()].map(({ watch }) => watch.stop()));
  }

  /** Ends the wait in `changed`. */
  readonly notice = (): void => {
    this.hasChanged = true;
    this.wake?.();
  };

  private troubleOf(kind: Kind, { watch: { availability } }: Feed): string | undefined {
    if (availability.state === 'ready') return undefined;
    if (availability.state !== 'forbidden' && availability.state !== 'notInstalled')
      return availability.cause === undefined
        ? availability.message
        : messageOf(availability.cause);
    // The server checks rights before it looks for the kind, and not everyone may read CRDs.
    const absence = this.connection.discovery.notInstalled(kind);
    if (absence) return absence.reason === 'CRDNotInstalled' ? undefined : absence.message;
    return availability.state === 'forbidden' ? 'forbidden' : undefined;
  }

  private open(kind: Kind, selection: Selection): Feed {
    const departed: KubeObject[] = [];
    let answer: () => void;
    const answered = new Promise<void>((resolve) => (answer = resolve));
    const watch = watchKind(this.connection.client, kind, {
      ...selection,
      onAvailability: ({ state }) => {
        if (state !== 'syncing') answer();
        this.notice();
      },
      onChange: ({ before, after }) => {
        if (before && before.metadata.uid !== after?.metadata.uid) departed.push(before);
        this.notice();
      },
    });
    return { watch, answered, departed };
  }
}

export async function withWatcher<T>(
  connection: Connection,
  work: (watcher: Watcher) => Promise<T>,
): Promise<T> {
  const watcher = new Watcher(connection);
  try {
    return await work(watcher);
  } finally {
    await watcher.stop();
  }
}
