import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pod, type ContainerStatus } from '@headway-k8s/core';
import { hasCode, messageOf } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import type { LogSink } from './request.js';
import { LogCursor } from './log-cursor.js';

const MAX_STREAMS = 64;
const PAUSE_MS = 500;

/** By default: every container, from its first line. */
interface Choices {
  readonly maxStreams?: number;
  readonly containersOf?: (pod: Pod) => readonly string[];
  readonly labelOf?: (pod: Pod, container: string) => string;
  readonly cursorFor?: (pod: Pod, container: string) => LogCursor;
}

interface Source {
  pod: Pod;
  status: ContainerStatus;
  readonly label: string;
  readonly cursor: LogCursor;
  /** How many of the container's runs have been read to their end. */
  runsRead: number;
  isListed: boolean;
  isReading: boolean;
}

async function* startingWith(first: string, rest: AsyncIterable<string>) {
  yield first;
  yield* rest;
}

/** Follows the log of every container of some Pods, through restarts and broken connections. */
export class PodLogs {
  private readonly sources = new Map<string, Source>();
  private readonly notes = new Set<string>();
  private readonly aborter = new AbortController();
  private readonly refusal = new AbortController();
  private streams = 0;
  /** Aborted once the user turns out to have no right to logs. */
  readonly refused: AbortSignal = this.refusal.signal;
  lastLineAt = 0;

  constructor(
    private readonly client: ApiClient,
    private readonly sink: LogSink,
    private readonly choices: Choices = {},
  ) {
    setMaxListeners(0, this.aborter.signal);
  }

  /** Whether a container that has ended still has lines to come. */
  get isBehind(): boolean {
    return [...this.sources.values()].some(
      (source) => this.hasUnread(source) && !source.status.state?.running,
    );
  }

  update(pods: readonly Pod[]): void {
    const { containersOf, labelOf, cursorFor } = this.choices;
    for (const source of this.sources.values()) source.isListed = false;
    for (const pod of pods) {
      const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
      const all = [...initContainerStatuses, ...containerStatuses];
      const chosen = containersOf?.(pod);
      for (const status of all.filter(({ containerID }) => containerID)) {
        if (chosen && !chosen.includes(status.name)) continue;
        const id = `${pod.metadata.uid}/${status.name}`;
        const label = all.length > 1 ? `${pod.metadata.name}/${status.name}` : pod.metadata.name;
        const known = this.sources.get(id) ?? {
          label: labelOf?.(pod, status.name) ?? label,
          cursor: cursorFor?.(pod, status.name) ?? new LogCursor(),
          runsRead: 0,
          isReading: false,
        };
        this.sources.set(id, Object.assign(known, { pod, status, isListed: true }));
      }
    }
    this.startReading();
  }

  stop(): void {
    this.aborter.abort();
  }

  private hasUnread(source: Source): boolean {
    return (
      source.isReading || (!this.refused.aborted && source.runsRead <= source.status.restartCount)
    );
  }

  private startReading(): void {
    const { maxStreams = MAX_STREAMS } = this.choices;
    for (const [id, source] of this.sources) {
      if (source.isReading || this.aborter.signal.aborted) continue;
      if (!this.hasUnread(source)) {
        if (!source.isListed) this.sources.delete(id);
      } else if (this.streams < maxStreams) {
        void this.read(source);
      } else {
        this.note('many', `Following ${maxStreams} logs at a time; the others come as those end.`);
      }
    }
  }

  private async read(source: Source): Promise<void> {
    const { restartCount, state } = source.status;
    source.isReading = true;
    this.streams++;
    try {
      if (restartCount > source.runsRead) await this.copyPrevious(source);
      await this.copyCurrent(source);
      // A stream can also end while its container runs, which only a fresh status tells.
      if (state?.running) await sleep(PAUSE_MS);
      const { status, isListed } = source;
      const goesOn = isListed && status.restartCount === restartCount && status.state?.running;
      if (!goesOn) source.runsRead = restartCount + 1;
    } catch (error) {
      if (this.aborter.signal.aborted) return;
      if (hasCode(error, 403)) this.refusal.abort();
      const isLost = hasCode(error, 400, 404) || !source.isListed;
      if (isLost) source.runsRead = restartCount + 1;
      this.note(
        isLost ? 'lost' : 'failing',
        `Cannot read the log of ${source.label}: ${messageOf(error)}`,
      );
      if (!isLost) await sleep(4 * PAUSE_MS);
    } finally {
      source.isReading = false;
      this.streams--;
      this.startReading();
    }
  }

  /** The run before the current one may have been too short to catch, and may be gone by now. */
  private copyPrevious(source: Source): Promise<void> {
    return this.show(source, this.open(source, { previous: true })).catch(() => undefined);
  }

  private async copyCurrent(source: Source): Promise<void> {
    const lines = this.open(source, { follow: true });
    const first = await lines.next();
    // The Pod's status lags, so this stream may already be of a later run than it shows.
    if (source.pod.spec.restartPolicy !== 'Never') await this.copyPrevious(source);
    if (!first.done) await this.show(source, startingWith(first.value, lines));
  }

  private open({ pod, status, cursor }: Source, which: object): AsyncGenerator<string> {
    const query = { container: status.name, timestamps: true, sinceTime: cursor.since, ...which };
    return this.client.lines(Pod, pod.metadata, 'log', query, { signal: this.aborter.signal });
  }

  private async show(
    { pod, status, cursor, label }: Source,
    lines: AsyncIterable<string>,
  ): Promise<void> {
    for await (const line of cursor.unseen(lines)) {
      await this.sink.line({ pod: pod.metadata.name, container: status.name, label, ...line });
      this.lastLineAt = Date.now();
    }
  }

  private note(topic: string, text: string): void {
    if (!this.notes.has(topic)) this.sink.note(text);
    this.notes.add(topic);
  }
}
