// The harness's own account of one job, from what it sees of the job's Workloads and Pods.

export const CHECKPOINT_HOURS = 0.5;

/** In GPU-hours. */
export interface Totals {
  readonly reserved: number;
  /** Work that is under way counts too. */
  readonly useful: number;
  /** Work that a failure undid, as it came after the last checkpoint. */
  readonly undone: number;
}

export class Ledger {
  private reservedHours = 0;
  private reservedSince?: number;
  /** The work that a restart would begin from. */
  private saved = 0;
  private undone = 0;
  private workingSince?: number;

  constructor(
    private readonly gpus: number,
    private readonly hours: number,
  ) {}

  get isReserved(): boolean {
    return this.reservedSince !== undefined;
  }

  reserve(isReserved: boolean, now: number): void {
    this.reservedHours += now - (this.reservedSince ?? now);
    this.reservedSince = isReserved ? now : undefined;
  }

  /** Gives the hours of work that are left. */
  start(now: number): number {
    this.workingSince = now;
    return this.hours - this.saved;
  }

  /** All work since the last checkpoint is lost. */
  interrupt(now: number): void {
    const done = this.doneAt(now);
    const checkpoint = Math.floor(done / CHECKPOINT_HOURS) * CHECKPOINT_HOURS;
    this.saved = done === this.hours ? done : checkpoint;
    this.undone += done - this.saved;
    this.workingSince = undefined;
  }

  finish(): void {
    this.saved = this.hours;
    this.workingSince = undefined;
  }

  totalsAt(now: number): Totals {
    const { gpus, undone } = this;
    const reserved = this.reservedHours + now - (this.reservedSince ?? now);
    return { reserved: gpus * reserved, useful: gpus * this.doneAt(now), undone: gpus * undone };
  }

  private doneAt(now: number): number {
    return Math.min(this.hours, this.saved + now - (this.workingSince ?? now));
  }
}
