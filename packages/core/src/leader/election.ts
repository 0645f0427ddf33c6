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

interface ElectionOptions extends LeaseTimes {
  readonly lease: ObjectName;
  readonly identity: string;
  /** Written each time the Lease is taken or renewed, in place of the last holder's. */
  readonly leaseMetadata?: Pick<Lease['metadata'], 'labels' | 'annotations'>;
  /** While this returns false, the Lease is released and not sought. */
  readonly mayLead?: () => boolean;
  /** Called when this process starts or stops leading, and when the epoch changes. */
  readonly onChange: (leading: boolean) => void;
}

/**
 * After a longer gap between renewals a new epoch begins, since the leader's cache is then no
 * better than a standby's.
 */
const MAX_LAPSE_MS = 120_000;

const microTime = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');

/**
 * Leader election on a Lease. It follows client-go's protocol, so it can contend with a Go
 * operator.
 */
export class Election {
  /**
   * Numbers each unbroken hold on the Lease, and is undefined while another holds it. It survives a
   * missed deadline, so a leader that renews late can tell that nobody else has led.
   */
  epoch: number | undefined;
  private epochs = 0;
  private readonly times: AdaptiveLeaseTimes;
  /**
   * The Lease as last seen, and since when by our clock. Its own timestamps are from another
   * machine's clock.
   */
  private seen?: { readonly lease: Lease; readonly since: number };
  private renewedAt = -Infinity;
  /**
   * The renew deadline that applied at the last renewal, since other replicas go by the duration
   * written then.
   */
  private deadlineMs = 0;
  private announced: { readonly leading: boolean; readonly epoch?: number } = { leading: false };
  private cancelExpiry?: Cancel;

  constructor(
    private readonly environment: Environment,
    private readonly options: ElectionOptions,
  ) {
    this.times = new AdaptiveLeaseTimes(options);
  }

  /** Computed on each call, so that it is right in a process that has just been unfrozen. */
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
    // Count a missed deadline first, so that this try asks for a longer Lease.
    this.announce();
    const { leaseMs, renewDeadlineMs } = this.times;
    // Use the shorter deadline, since a write that shortens the Lease may be stored even if no
    // answer comes.
    this.deadlineMs = Math.min(this.deadlineMs, renewDeadlineMs);
    try {
      const holds = await this.claim(leaseMs);
      this.announce();
      if (holds) this.renewed(startedAt, renewDeadlineMs);
    } catch (error) {
      // Exit if nobody can take the Lease. Standing by would silently leave every job unattended.
      if (atStartUp && hasCode(error, 400, 403, 404, 422)) {
        throw new UserError(`cannot take the Lease ${keyOf(this.options.lease)}: ${error.message}`);
      }
      if (!hasCode(error, 409)) logger.warn(`cannot take or renew the Lease: ${messageOf(error)}`);
    }
    this.announce();
  }

  /** Keeps trying to take or renew the Lease, and releases it when aborted. */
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
