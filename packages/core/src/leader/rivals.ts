import { Reflector } from '../cache/reflector.js';
import { Store } from '../cache/store.js';
import type { Upstream } from '../decision/operator.js';
import { Pod } from '../objects/built-in-kinds.js';
import { keyOf } from '../objects/object.js';
import type { Environment } from '../runtime/environment.js';
import { sharedAbort } from '../time/clock.js';
import { isRival } from './upstream-pods.js';

export interface Rivalry {
  readonly upstream: Upstream;
  /** Where its Pods are looked for. Not everywhere, or anyone's label could halt an operator. */
  readonly namespaces: readonly string[];
  /** The one namespace whose objects we would both act on. */
  readonly served: string | undefined;
}

/**
 * Watches the Pods of the operator that this one replaces. The Lease alone would not do: upstream
 * may run without one, or with another, and its Configuration file does not show from outside.
 */
export class Rivals {
  private readonly aborter = sharedAbort();
  private readonly running: Promise<void>[] = [];
  private readonly stores: Store<Pod>[] = [];
  /** Why a namespace has not been listed yet. A watch that fails later leaves what it last saw. */
  private readonly unseen = new Map<string, string>();

  constructor(
    private readonly rivalry: Rivalry,
    private readonly environment: Environment,
    private readonly onChange: () => void,
  ) {}

  get pods(): string[] {
    const { upstream, served } = this.rivalry;
    return this.stores
      .flatMap(({ objects }) => [...objects.values()])
      .filter((pod) => isRival(pod, upstream, served))
      .map(({ metadata }) => keyOf(metadata))
      .sort();
  }

  /** Why this process must not act, if it must not. */
  get objection(): string | undefined {
    const { upstream, served } = this.rivalry;
    const { pods } = this;
    if (pods.length > 0) {
      const or = served && upstream.confinedBy;
      const confine = or ? `, or keep it out of ${served} with its --${or.flag}` : '';
      return `${upstream.name} has Pods (${pods.join(', ')}). To take over, scale its Deployment to 0${confine}`;
    }
    const [why] = this.unseen.values();
    return why === undefined ? undefined : `cannot tell whether ${upstream.name} runs: ${why}`;
  }

  /** Resolves once each first list has come in or failed. */
  async start(): Promise<void> {
    await Promise.all(this.rivalry.namespaces.map((namespace) => this.watch(namespace)));
  }

  async stop(): Promise<void> {
    this.aborter.abort();
    await Promise.all(this.running);
  }

  private watch(namespace: string): Promise<void> {
    const selection = { namespace, labels: { matchLabels: this.rivalry.upstream.podLabels } };
    // By then a fresh list is whole, so that one Pod in place of another is no gap.
    const store = new Store(Pod, selection, () => queueMicrotask(this.onChange));
    this.stores.push(store);
    this.unseen.set(namespace, `the Pods of ${namespace} are not listed yet`);
    return new Promise((resolve) => {
      const reflector = new Reflector({
        ...{ ...this.environment, kind: Pod, selection, store },
        onAvailability: (availability) => {
          if (availability.state === 'syncing') return;
          if (availability.state === 'ready') this.unseen.delete(namespace);
          else if (this.unseen.has(namespace)) this.unseen.set(namespace, availability.message);
          else this.environment.logger.warn(`in ${namespace}: ${availability.message}`);
          this.onChange();
          resolve();
        },
      });
      this.running.push(reflector.run(this.aborter.signal));
    });
  }
}
