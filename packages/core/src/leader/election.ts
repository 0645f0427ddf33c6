import { messageOf, UserError } from '../input/user-error.js';
import { Lease } from '../objects/built-in-kinds.js';
import { sameJson } from '../objects/merge-patch.js';
import { keyOf, type ObjectName } from '../objects/object.js';
import type { Environment } from '../runtime/environment.js';
import { sleep, type Cancel } from '../time/clock.js';
import type { ApiClient } from '../transport/api-client.js';
import { hasCode } from '../transport/api-error.js';

export interface LeaseTimes {
  /** How long others wait after the last renewal that they saw. */
  readonly leaseMs: number;
  /** How long the leader trusts its last renewal. The gap up to `leaseMs` absorbs late writes. */
  readonly renewDeadlineMs: number;
  readonly retryMs: number;
}

export interface ElectionOptions extends LeaseTimes {
  readonly lease: ObjectName;
  readonly identity: string;
  /** Written with each claim, in place of the last holder's. */
  readonly marks?: Pick<Lease['metadata'], 'labels' | 'annotations'>;
  /** While it says no, the Lease is given up and not asked for. */
  readonly mayLead?: () => boolean;
  readonly onChange: (leading: boolean) => void;
}

const microTime = (time: number): string => new Date(time).toISOString().replace('Z', '000Z');

/** Campaigns for a Lease, the way client-go does, so that it can contend with a Go operator. */
export class Election {
  private readonly client: ApiClient;
  /** The Lease as last seen, and since when it has looked so. Its own times are another machine's. */
  private seen?: { readonly lease: Lease; readonly since: number };
  private renewedAt = -Infinity;
  private announced = false;
  private cancelExpiry?: Cancel;

  constructor(
    private readonly environment: Environment,
    private readonly options: ElectionOptions,
  ) {
    this.client = environment.client.with({
      timeoutMs: options.renewDeadlineMs / 2,
      rateLimit: undefined,
    });
  }

  /** Worked out on each call, so that it is right in a process that has just been unfrozen. */
  get isLeading(): boolean {
    return this.environment.clock.monotonic() - this.renewedAt < this.options.renewDeadlineMs;
  }

  /** One try at taking or renewing the Lease. At start-up, a refusal of it is a `UserError`. */
  async campaign({ atStartUp = false } = {}): Promise<void> {
    const { clock, logger } = this.environment;
    if (this.options.mayLead?.() === false) {
      await this.release();
      this.announce();
      return;
    }
    const startedAt = clock.monotonic();
    try {
      const holds = await this.claim();
      // A lapse ends the term even if the Lease is then renewed: another may have led meanwhile.
      this.announce();
      this.renewedAt = holds ? startedAt : -Infinity;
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
      await this.campaign();
    }
    this.cancelExpiry?.();
    await this.release();
  }

  private announce(): void {
    const { clock } = this.environment;
    this.cancelExpiry?.();
    const leading = this.isLeading;
    if (leading) {
      this.cancelExpiry = clock.after(
        this.renewedAt + this.options.renewDeadlineMs - clock.monotonic(),
        () => this.announce(),
      );
    }
    if (leading === this.announced) return;
    this.announced = leading;
    this.options.onChange(leading);
  }

  private async claim(): Promise<boolean> {
    const { lease: name, identity } = this.options;
    if (this.isLeading && this.seen) {
      try {
        return await this.write(this.seen.lease);
      } catch (error) {
        if (!hasCode(error, 404, 409)) throw error;
      }
    }
    const lease = await this.client.get(Lease, name);
    if (!lease) return this.write(undefined);

    const since = this.observe(lease);
    const { holderIdentity, leaseDurationSeconds = 0 } = lease.spec ?? {};
    const expired = this.environment.clock.monotonic() - since >= leaseDurationSeconds * 1000;
    return (!holderIdentity || holderIdentity === identity || expired) && this.write(lease);
  }

  private async write(current: Lease | undefined): Promise<true> {
    const { lease: name, identity, leaseMs, marks } = this.options;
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
        : this.client.create(Lease, { metadata: { ...name, ...marks }, spec })),
    );
    return true;
  }

  private async release(): Promise<void> {
    if (!this.isLeading || !this.seen) return;
    this.renewedAt = -Infinity;
    await this.patch(this.seen.lease, { holderIdentity: '', leaseDurationSeconds: 1 }).catch(
      (error: unknown) =>
        this.environment.logger.warn(`cannot release the Lease: ${messageOf(error)}`),
    );
  }

  private patch({ metadata }: Lease, spec: Lease['spec']): Promise<Lease> {
    return this.client.patch(Lease, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion, ...this.options.marks },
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
