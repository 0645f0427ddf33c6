import { hostname } from 'node:os';
import { meterOf } from '../decision/meter.js';
import { exceptKinds, KindUpstreams } from '../features/migration/kind-upstreams.js';
import { leaseMetadataOf } from '../features/migration/leader-metadata.js';
import { UpstreamOperatorWatch } from '../features/migration/upstream-operator-watch.js';
import { Election, type Role } from '../leader/election.js';
import type { Kind } from '../objects/kind.js';
import { ControllerManager, type ManagerOptions } from '../runtime/controller-manager.js';
import type { MeteringOptions } from '../runtime/metering.js';
import { MeterCounters } from '../telemetry/meter-counters.js';
import { randomText } from '../time/random.js';
import type { Environment } from '../transport/environment.js';
import type { Instance } from './instance.js';

/** Less than the 30 s that Kubernetes gives a Pod, to leave time to release the Lease. */
const SHUTDOWN_GRACE_MS = 20_000;

/** One run of the controllers. It ends when the Lease has been another's, or the kinds to serve change. */
interface Term {
  readonly manager: ControllerManager;
  readonly epoch: number | undefined;
  readonly leftToUpstream: readonly Kind[];
}

/**
 * Runs the controllers while this process leads. It stands by if it loses the Lease, or if
 * upstream's operator runs.
 */
export class Leadership {
  readonly upstreamWatch: UpstreamOperatorWatch | undefined;
  private readonly kindUpstreams: KindUpstreams;
  private readonly metering: MeteringOptions | undefined;
  private current: Term | undefined;
  private standbyReason: string | undefined;
  private readonly election: Election | undefined;
  private readonly electionAborter = new AbortController();
  private electing = Promise.resolve();
  private transitions = Promise.resolve();
  private phase: 'starting' | 'running' | 'stopping' = 'starting';

  constructor(
    private readonly instance: Instance,
    private readonly environment: Environment,
    private readonly shared: Pick<ManagerOptions, 'caches' | 'metrics'>,
    private readonly onRole: (
      role: Role,
      leftToUpstream: readonly Kind[],
      isUpstreamRunning: boolean,
    ) => void,
  ) {
    const { lease, checkpoint, upstreamScope, settings } = instance;
    this.metering = checkpoint && {
      checkpoint,
      counters: new MeterCounters(
        shared.metrics,
        instance.controllers.flatMap((controller) => meterOf(controller)?.counters ?? []),
        {
          clock: environment.clock,
          zeroMs: settings.scrapeIntervalMs,
          beforeScrape: () => this.manager?.metering?.beforeScrape(),
        },
      ),
    };
    const identity = `${hostname()}_${randomText(environment.random, 12)}`;
    const onChange = (): void => {
      if (this.phase === 'running') this.transitions = this.transitions.then(() => this.follow());
    };
    const mayLead = (): boolean => this.standbyReason === undefined;
    this.upstreamWatch =
      upstreamScope &&
      new UpstreamOperatorWatch(upstreamScope, environment, () => {
        const was = this.standbyReason;
        const is = this.upstreamWatch?.standbyReason;
        if (was === is) return;
        this.standbyReason = is;
        if (this.phase === 'running') this.logStandbyReason();
        if (was === undefined || is === undefined) onChange();
      });
    this.kindUpstreams = new KindUpstreams(instance.kindUpstreamScopes, environment, onChange);
    const leaseMetadata = leaseMetadataOf(
      instance.operator,
      { holder: identity, version: instance.version, namespace: settings.namespace },
      { ...settings, ownNamespace: instance.ownNamespace },
      instance.controllers,
    );
    this.election =
      lease &&
      new Election(environment, { ...settings, lease, identity, leaseMetadata, mayLead, onChange });
  }

  get manager(): ControllerManager | undefined {
    return this.isLeading ? this.current?.manager : undefined;
  }

  /** Tries for the Lease before the first list, so that a lone operator lists only once. */
  async start(): Promise<void> {
    await Promise.all([this.upstreamWatch?.start(), this.kindUpstreams.start()]);
    await this.election?.tryAcquireOrRenew({ atStartUp: true });
    this.phase = 'running';
    this.transitions = this.isLeading ? this.follow() : this.standBy();
    await this.transitions;
    if (this.election) this.electing = this.election.run(this.electionAborter.signal);
  }

  /** Stops the controllers. The Lease is still renewed while their last writes finish. */
  async stopDeciding(): Promise<void> {
    this.phase = 'stopping';
    await this.transitions;
    this.onRole('yielding', this.kindUpstreams.kinds, this.standbyReason !== undefined);
    await this.current?.manager.end(SHUTDOWN_GRACE_MS);
    this.current = undefined;
  }

  async release(): Promise<void> {
    this.electionAborter.abort();
    await Promise.all([this.electing, this.upstreamWatch?.stop(), this.kindUpstreams.stop()]);
  }

  private get isLeading(): boolean {
    return this.standbyReason === undefined && (this.election?.isLeading ?? true);
  }

  private reportRole(): void {
    this.onRole(
      this.standbyReason === undefined ? (this.manager ? 'leader' : 'standby') : 'yielding',
      this.kindUpstreams.kinds,
      this.standbyReason !== undefined,
    );
  }

  private logStandbyReason(): void {
    const { logger } = this.environment;
    if (this.standbyReason) logger.warn(`standing by: ${this.standbyReason}`);
    else logger.info(`${this.instance.upstreamScope?.upstream.name ?? ''} is out of the way`);
  }

  private async standBy(): Promise<void> {
    if (this.standbyReason) this.logStandbyReason();
    else this.environment.logger.info('standing by for the Lease');
    this.reportRole();
    await this.shared.caches.start();
  }

  private async follow(): Promise<void> {
    const { current, election, isLeading } = this;
    const { logger } = this.environment;
    const epoch = election?.epoch;
    const leftToUpstream = this.kindUpstreams.kinds;
    const isSameTerm = current?.epoch === epoch && current?.leftToUpstream === leftToUpstream;
    if (isSameTerm && this.standbyReason === undefined) {
      // Nobody else has led, so nothing needs listing or deciding again.
      if (isLeading) logger.info('the Lease is renewed; leading');
      else logger.warn('the Lease was not renewed in time; pausing');
      current.manager.setPaused(!isLeading);
    } else {
      if (current && current.epoch !== epoch) logger.warn('lost the Lease; standing by');
      this.current = undefined;
      await current?.manager.end(0);
      if (isLeading) this.current = await this.startTerm(epoch, leftToUpstream);
    }
    this.reportRole();
  }

  private async startTerm(
    epoch: number | undefined,
    leftToUpstream: readonly Kind[],
  ): Promise<Term> {
    const { environment, instance, shared } = this;
    // List again, since a standby's cache may not show the previous leader's last writes yet.
    await shared.caches.start();
    environment.logger.info('leading');
    const manager = new ControllerManager(environment, {
      ...shared,
      name: instance.operator,
      namespace: instance.settings.namespace,
      controllers: exceptKinds(instance.controllers, leftToUpstream),
      metering: this.metering,
      workers: instance.settings.workers,
      auditMs: instance.settings.auditMs,
      waitDelayMs: instance.settings.waitDelayMs,
      checkLeader: () => {
        if (!this.isLeading || this.election?.epoch !== epoch)
          throw new Error(this.standbyReason ?? 'this process no longer holds the Lease');
      },
    });
    return { manager, epoch, leftToUpstream };
  }
}
