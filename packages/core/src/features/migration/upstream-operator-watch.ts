import { Reflector } from '../../cache/reflector.js';
import { Store } from '../../cache/store.js';
import { Pod } from '../../objects/built-in-kinds.js';
import { keyOf } from '../../objects/object.js';
import { sharedAbort } from '../../time/clock.js';
import type { Environment } from '../../transport/environment.js';
import { UpstreamAccountReviews } from './upstream-account-reviews.js';
import { claimsToServe } from './upstream-pods.js';
import { reviewOf, type UpstreamScope } from './upstream-rights.js';

export type { UpstreamScope };

/**
 * Watches the Pods of the operator that this one replaces. The Lease alone would not do: upstream
 * may run without one, or with another, and its Configuration file does not show from outside.
 * A Pod counts only if its ServiceAccount has upstream's rights.
 */
export class UpstreamOperatorWatch {
  private readonly aborter = sharedAbort();
  private readonly running: Promise<void>[] = [];
  private readonly stores = new Map<string, Store<Pod>>();
  /**
   * By namespace, why its Pods have not been listed yet. A watch that fails later keeps what it
   * last saw.
   */
  private readonly unseen = new Map<string, string>();
  private readonly reviews: UpstreamAccountReviews;

  constructor(
    private readonly upstreamScope: UpstreamScope,
    private readonly environment: Environment,
    private readonly onChange: () => void,
  ) {
    this.reviews = new UpstreamAccountReviews(environment, this.aborter.signal, onChange);
  }

  get pods(): string[] {
    return this.candidates
      .filter((pod) => this.reviews.counts(reviewOf(pod, this.upstreamScope)))
      .map(({ metadata }) => keyOf(metadata))
      .sort();
  }

  /** Why this process must stand by, or undefined if it may act. */
  get standbyReason(): string | undefined {
    const { upstream, served } = this.upstreamScope;
    const { pods } = this;
    if (pods.length > 0) {
      const or = served && upstream.confinedBy;
      const confine = or ? `, or keep it out of ${served} with its --${or.flag}` : '';
      return `${upstream.name} has Pods (${pods.join(', ')}). To take over, scale its Deployment to 0${confine}`;
    }
    const [why] = this.unseen.values();
    return why === undefined ? undefined : `cannot tell whether ${upstream.name} runs: ${why}`;
  }

  /** Resolves once each first list has failed, or has come in and been reviewed. */
  async start(): Promise<void> {
    void this.reviews.keepAsking();
    await Promise.all(this.upstreamScope.namespaces.map((namespace) => this.watch(namespace)));
  }

  async stop(): Promise<void> {
    this.aborter.abort();
    await Promise.all(this.running);
  }

  private get candidates(): Pod[] {
    const { upstream, served } = this.upstreamScope;
    return [...this.stores]
      .filter(([namespace]) => !this.unseen.has(namespace))
      .flatMap(([, { objects }]) => [...objects.values()])
      .filter((pod) => claimsToServe(pod, upstream, served));
  }

  /** Calls `onChange` at once, and resolves when all new accounts have been reviewed. */
  private follow(isFirstList: boolean): Promise<void> {
    const reviews = this.candidates.map((pod) => reviewOf(pod, this.upstreamScope));
    const reviewed = this.reviews.follow(reviews, { isFirstList });
    this.onChange();
    return reviewed;
  }

  private noteFailure(namespace: string, message: string): void {
    if (this.unseen.has(namespace)) this.unseen.set(namespace, message);
    else this.environment.logger.warn(`in ${namespace || 'the cluster'}: ${message}`);
  }

  private watch(namespace: string): Promise<void> {
    const labels = { matchLabels: this.upstreamScope.upstream.podLabels };
    const selection = { namespace: namespace || undefined, labels };
    let isDue = false;
    const store = new Store(Pod, selection, () => {
      if (isDue || this.unseen.has(namespace)) return;
      isDue = true;
      // Wait until a relist is fully stored, so that a replaced Pod does not look like no Pod.
      queueMicrotask(() => {
        isDue = false;
        void this.follow(false);
      });
    });
    this.stores.set(namespace, store);
    this.unseen.set(namespace, `the Pods of ${namespace || 'the cluster'} are not listed yet`);
    return new Promise((resolve) => {
      const reflector = new Reflector({
        ...this.environment,
        kind: Pod,
        selection,
        store,
        onAvailability: (availability) => {
          if (availability.state === 'syncing') return;
          const isFirstList = availability.state === 'ready' && this.unseen.delete(namespace);
          if (availability.state !== 'ready') this.noteFailure(namespace, availability.message);
          void this.follow(isFirstList).then(resolve);
        },
      });
      this.running.push(reflector.run(this.aborter.signal));
    });
  }
}
