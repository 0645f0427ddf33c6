import { isDeepStrictEqual } from 'node:util';
import type { Workload } from '@headway-k8s/api';
import type { Connection } from '../cluster/connection.js';
import { mayBeInLine, placesInLine, type Places } from './line.js';

export const REFRESH_MS = 3000;
/** The first list waits this long for its places, as a table's rows are not printed again for them. */
export const FIRST_WAIT_MS = 2000;

/**
 * Places in line for a watch, refreshed in the background. It polls, because a line also moves for
 * Workloads in namespaces that the watch does not see. With none in line, it makes no request.
 */
export class LivePlaces {
  private workloads: readonly Workload[] = [];
  private byUid = new Map<string, number | undefined>();
  private started?: Promise<void>;
  private timer?: NodeJS.Timeout;
  private isStopped = false;

  constructor(
    private readonly connection: Connection,
    private readonly onChange: () => void,
  ) {}

  /** The places as last read. The next refresh asks about these Workloads. */
  async of(workloads: readonly Workload[]): Promise<Places> {
    this.workloads = workloads.filter(mayBeInLine);
    await (this.started ??= this.start());
    return new Map(this.workloads.map((one) => [one, this.byUid.get(one.metadata.uid)]));
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private start(): Promise<void> {
    return new Promise((resolve) => {
      const patience = setTimeout(resolve, FIRST_WAIT_MS);
      void this.refresh().then(() => {
        clearTimeout(patience);
        resolve();
      });
    });
  }

  private async refresh(): Promise<void> {
    // An answer that makes no sense gives no places, as a refusal does.
    const places = await placesInLine(this.connection, this.workloads).catch(() => []);
    if (this.isStopped) return;
    const before = this.byUid;
    this.byUid = new Map([...places].map(([{ metadata }, place]) => [metadata.uid, place]));
    if (!isDeepStrictEqual(before, this.byUid)) this.onChange();
    this.timer = setTimeout(() => void this.refresh(), REFRESH_MS);
  }
}
