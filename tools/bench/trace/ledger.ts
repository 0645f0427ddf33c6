// The harness's own account of one job, from what it sees of the job's Workloads and Pods.

export const CHECKPOINT_HOURS = 0.5;

export class Ledger {
  private reservedHours = 0;
  private reservedSince?: number;
  /** The work that a restart would begin from. */
  private saved = 0;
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
    this.workingSince = undefined;
  }

  finish(): void {
    this.saved = this.hours;
    this.workingSince = undefined;
  }

  /** In GPU-hours. Work that is under way counts as useful. */
  totalsAt(now: number): { reserved: number; useful: number } {
    const reserved = this.reservedHours + now - (this.reservedSince ?? now);
    return { reserved: this.gpus * reserved, useful: this.gpus * this.doneAt(now) };
  }

  private doneAt(now: number): number {
    return Math.min(this.hours, this.saved + now - (this.workingSince ?? now));
  }
}
