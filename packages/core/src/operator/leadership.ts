import { hostname } from 'node:os';
import { advertise } from '../features/migration/advert.js';
import { Rivals } from '../features/migration/rivals.js';
import { Election, type Role } from '../leader/election.js';
import { Term, type TermOptions } from '../runtime/term.js';
import { randomText } from '../time/random.js';
import type { Environment } from '../transport/environment.js';
import type { Instance } from './instance.js';

/** Inside the 30 s that Kubernetes gives a Pod, with time left to release the Lease. */
const SHUTDOWN_GRACE_MS = 20_000;

/** Runs the controllers while this process leads. One that loses the Lease, or meets a rival, stands by. */
export class Leadership {
  readonly rivals: Rivals | undefined;
  private current: { readonly term: Term; readonly tenure: number | undefined } | undefined;
  private objection: string | undefined;
  private readonly election: Election | undefined;
  private readonly campaign = new AbortController();
  private campaigning = Promise.resolve();
  private transitions = Promise.resolve();
  private phase: 'starting' | 'running' | 'stopping' = 'starting';

  constructor(
    private readonly instance: Instance,
    private readonly environment: Environment,
    private readonly shared: Pick<TermOptions, 'caches' | 'metrics'>,
    private readonly onRole: (role: Role) => void,
  ) {
    const { lease, rivalry, settings } = instance;
    const identity = `${hostname()}_${randomText(environment.random, 12)}`;
    const onChange = (): void => {
      if (this.phase === 'running') this.transitions = this.transitions.then(() => this.follow());
    };
    const mayLead = (): boolean => this.objection === undefined;
    this.rivals =
      rivalry &&
      new Rivals(rivalry, environment, () => {
        const was = this.objection;
        const is = this.rivals?.objection;
        if (was === is) return;
        this.objection = is;
        if (this.phase === 'running') this.tellObjection();
        if (was === undefined || is === undefined) onChange();
      });
    const marks = advertise(
      instance.operator,
      { holder: identity, version: instance.version, namespace: settings.namespace },
      { ...settings, ownNamespace: instance.ownNamespace },
      instance.controllers,
    );
    this.election =
      lease &&
      new Election(environment, { ...settings, lease, identity, marks, mayLead, onChange });
  }

  get term(): Term | undefined {
    return this.isLeading ? this.current?.term : undefined;
  }

  /** The first campaign comes before the first list, so that a lone operator lists only once. */
  async start(): Promise<void> {
    await this.rivals?.start();
    await this.election?.campaign({ atStartUp: true });
    this.phase = 'running';
    this.transitions = this.isLeading ? this.follow() : this.standBy();
    await this.transitions;
    if (this.election) this.campaigning = this.election.run(this.campaign.signal);
  }

  /** The Lease is still renewed while the last writes drain. */
  async stopDeciding(): Promise<void> {
    this.phase = 'stopping';
    await this.transitions;
    this.onRole('yielding');
    await this.current?.term.end(SHUTDOWN_GRACE_MS);
    this.current = undefined;
  }

  async release(): Promise<void> {
    this.campaign.abort();
    await Promise.all([this.campaigning, this.rivals?.stop()]);
  }

  private get isLeading(): boolean {
    return this.objection === undefined && (this.election?.isLeading ?? true);
  }

  private tellRole(): void {
    this.onRole(this.objection === undefined ? (this.term ? 'leader' : 'standby') : 'yielding');
  }

  private tellObjection(): void {
    const { logger } = this.environment;
    if (this.objection) logger.warn(`standing by: ${this.objection}`);
    else logger.info(`${this.instance.rivalry?.upstream.name ?? ''} is out of the way`);
  }

  private async standBy(): Promise<void> {
    if (this.objection) this.tellObjection();
    else this.environment.logger.info('standing by for the Lease');
    this.tellRole();
    await this.shared.caches.start();
  }

  private async follow(): Promise<void> {
    const { current, election, isLeading } = this;
    const { logger } = this.environment;
    const tenure = election?.tenure;
    if (current && current.tenure === tenure && this.objection === undefined) {
      // Nobody else has led, so nothing needs listing or deciding again.
      if (isLeading) logger.info('the Lease is renewed; leading');
      else logger.warn('the Lease was not renewed in time; pausing');
      current.term.setPaused(!isLeading);
    } else {
      if (current && current.tenure !== tenure) logger.warn('lost the Lease; standing by');
      this.current = undefined;
      await current?.term.end(0);
      if (isLeading) this.current = { tenure, term: await this.startTerm(tenure) };
    }
    this.tellRole();
  }

  private async startTerm(tenure: number | undefined): Promise<Term> {
    const { environment, instance, shared } = this;
    // A standby's cache may not show the last leader's last writes yet.
    await shared.caches.start();
    environment.logger.info('leading');
    return new Term(environment, {
      ...shared,
      name: instance.operator,
      namespace: instance.settings.namespace,
      controllers: instance.controllers,
      workers: instance.settings.workers,
      auditMs: instance.settings.auditMs,
      waitDelayMs: instance.settings.waitDelayMs,
      checkLeader: () => {
        if (!this.isLeading || this.election?.tenure !== tenure)
          throw new Error(this.objection ?? 'this process no longer holds the Lease');
      },
    });
  }
}
