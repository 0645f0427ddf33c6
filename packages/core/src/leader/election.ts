import { messageOf, UserError } from '../input/user-error.js';
import { Lease } from '../objects/built-in-kinds.js';
import { sameJson } from '../objects/merge-patch.js';
import { keyOf, type ObjectName } from '../objects/object.js';
import { sleep, type Cancel } from '../time/clock.js';
import type { ApiClient } from '../transport/api-client.js';
import { hasCode } from '../transport/api-error.js';
import type { Environment } from '../transport/environment.js';
import { AdaptiveLeaseTimes, type LeaseTimes } from './lease-times.js';

/** A replica is `yielding` while it stands by for upstream's operator, and once it is stopping. */
export type Role = 'leader' | 'standby' | 'yielding';

export interface ElectionOptions extends LeaseTimes {
  readonly lease: ObjectName;
  readonly identity: string;
  /** Written with each claim, in place of the last holder's. */
  readonly leaseMetadata?: Pick<Lease['metadata'], 'labels' | 'annotations'>;
  /** While it says no, the Lease is given up and not asked for. */
  readonly mayLead?: () => boolean;
  /** Also called when the tenure changes. */
  readonly onChange: (leading: boolean) => void;
}

/** After a longer lapse, what the leader knew is no better than a standby's cache. */
const MAX_LAPSE_MS = 120_000;

const microTime = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');

/** Campaigns for a Lease, the way client-go does, so that it can contend with a Go operator. */
export class Election {
  /**
   * Set while the Lease, as last seen, names this process. It stays the same over a missed deadline,
   * so a leader that renews late can tell that nobody else has led.
   */
  epoch: number | undefined;
  private epochs = 0;
  private readonly times: AdaptiveLeaseTimes;
  /** The Lease as last seen, and since when it has looked so. Its own times are another machine's. */
  private seen?: { readonly lease: Lease; readonly since: number };
  private renewedAt = -Infinity;
  /** That of the last renewal, as others go by the duration that it wrote. */
  private deadlineMs = 0;
  private announced: { readonly leading: boolean; readonly epoch?: number } = { leading: false };
  private cancelExpiry?: Cancel;

  constructor(
    private readonly environment: Environment,
    private readonly options: ElectionOptions,
  ) {
    this.times = new AdaptiveLeaseTimes(options);
  }

  /** Worked out on each call, so that it is right in a process that has just been unfrozen. */
  get isLeading(): boolean {
    return this.environment.clock.monotonic() - this.renewedAt < this.deadlineMs;
  }

  /** One try at taking or renewing the Lease. At start-up, a refusal of it is a `UserError`. */
  async tryAcquireOrRenew({ atStartUp = false } = {}): Promise<void> {
    const { clock, logger } = this.environment;
    if (this.options.mayLead?.() === false) {
      await this.release();
      this.announce();
      return;
    }
    const startedAt = clock.monotonic();
    // A missed deadline counts before the next claim, which then asks for longer.
    this.announce();
    const { leaseMs, renewDeadlineMs } = this.times;
    // A claim that shortens the Lease may land even if no answer comes.
    this.deadlineMs = Math.min(this.deadlineMs, renewDeadlineMs);
    try {
      const holds = await this.claim(leaseMs);
      this.announce();
      if (holds) this.renewed(startedAt, renewDeadlineMs);
    } catch (error) {
      // Standing by for a Lease that nobody can hold would leave every job unattended, in silence.
      if (atStartUp && hasCode(error, 400, 403, 404, 422)) {
        throw new UserError(`cannot take the Lease ${keyOf(this.options.lease)}: ${error.message}`);
      }
      if (!hasCode(error, 409)) logger.warn(`cannot take or renew the Lease: ${messageOf(error)}`);
    }
    this.announce();
  }

  /** Keeps campaigning, as leader or standby, and gives the Lease up when aborted. */
  async run(signal: AbortSignal): Promise<void> {
    const { clock, random } = this.environment;
    for (;;) {
      await sleep(clock, this.options.retryMs * (this.isLeading ? 1 : 1 + random() / 5), signal);
      if (signal.aborted) break;
      await this.tryAcquireOrRenew();
    }
    this.cancelExpiry?.();
    await this.release();
  }

  private get client(): ApiClient {
    const timeoutMs = this.times.renewDeadlineMs / 2;
    return this.environment.client.with({ timeoutMs, rateLimit: undefined });
  }

  private renewed(at: number, deadlineMs: number): void {
    const gapMs = at - this.renewedAt;
    if (this.epoch === undefined || gapMs > deadlineMs + MAX_LAPSE_MS) this.epoch = ++this.epochs;
    this.times.renewed(at, this.environment.clock.monotonic() - this.renewedAt);
    this.renewedAt = at;
    this.deadlineMs = deadlineMs;
  }

  private endEpoch(): void {
    this.epoch = undefined;
    this.renewedAt = -Infinity;
  }

  private announce(): void {
    const { clock } = this.environment;
    this.cancelExpiry?.();
    const { isLeading: leading, epoch, announced } = this;
    if (leading) {
      const leftMs = this.renewedAt + this.deadlineMs - clock.monotonic();
      this.cancelExpiry = clock.after(leftMs, () => this.announce());
    } else if (announced.leading && epoch !== undefined) {
      this.times.missedDeadline(clock.monotonic());
    }
    if (leading === announced.leading && epoch === announced.epoch) return;
    this.announced = { leading, epoch };
    this.options.onChange(leading);
  }

  private async claim(leaseMs: number): Promise<boolean> {
    const { lease: name, identity } = this.options;
    if (this.isLeading && this.seen) {
      try {
        return await this.write(this.seen.lease, leaseMs);
      } catch (error) {
        if (!hasCode(error, 404, 409)) throw error;
      }
    }
    const lease = await this.client.get(Lease, name);
    if (lease?.spec?.holderIdentity !== identity) this.endEpoch();
    if (!lease) return this.write(undefined, leaseMs);

    const since = this.observe(lease);
    const { holderIdentity, leaseDurationSeconds = 0 } = lease.spec ?? {};
    const expired = this.environment.clock.monotonic() - since >= leaseDurationSeconds * 1000;
    return (
      (!holderIdentity || holderIdentity === identity || expired) && this.write(lease, leaseMs)
    );
  }

  private async write(current: Lease | undefined, leaseMs: number): Promise<true> {
    const { lease: name, identity, leaseMetadata } = this.options;
    const now = microTime(this.environment.clock.now());
    const transitions = current ? (current.spec?.leaseTransitions ?? 0) + 1 : 0;
    const spec = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(leaseMs / 1000),
      renewTime: now,
      ...(current?.spec?.holderIdentity === identity
        ? {}
        : { acquireTime: now, leaseTransitions: transitions }),
    };
    this.observe(
      await (current
        ? this.patch(current, spec)
        : this.client.create(Lease, { metadata: { ...name, ...leaseMetadata }, spec })),
    );
    return true;
  }

  private async release(): Promise<void> {
    const { isLeading } = this;
    this.endEpoch();
    if (!isLeading || !this.seen) return;
    await this.patch(this.seen.lease, { holderIdentity: '', leaseDurationSeconds: 1 }).catch(
      (error: unknown) =>
        this.environment.logger.warn(`cannot release the Lease: ${messageOf(error)}`),
    );
  }

  private patch({ metadata }: Lease, spec: Lease['spec']): Promise<Lease> {
    return this.client.patch(Lease, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion, ...this.options.leaseMetadata },
      spec,
    });
  }

  private observe(lease: Lease): number {
    const { seen } = this;
    const since =
      seen && sameJson(seen.lease.spec, lease.spec)
        ? seen.since
        : this.environment.clock.monotonic();
    this.seen = { lease, since };
    return since;
  }
}
