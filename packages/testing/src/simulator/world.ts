import { Dice } from './dice.js';
import { kindAndName, type Stored } from './model/objects.js';
import { Server } from './model/server.js';
import { Refusal, Store } from './model/store.js';
import { VirtualClock } from './virtual-clock.js';

export const NAMESPACE = 'team';
export const UNKNOWN_VERSION = '/v9';

/** What all the parts of one run share. */
export class World {
  readonly dice: Dice;
  readonly store: Store;
  readonly server: Server;
  /** How often each fault, edit and outcome occurred. */
  readonly counts: Record<string, number> = {};
  readonly violations: string[] = [];
  /** Whether faults are still being injected. */
  isStormy = true;
  /** Whether a Pod was stored after its create had already failed for the client. */
  hasLatePod = false;
  /** Whether every job is queued, and a tenant tries to get past the quota. */
  hasTenant = false;
  /** Whether the flavor has a Topology, and so the queue chooses each Pod's Node. */
  hasRacks = false;
  private readonly notes: (readonly [at: number, text: string | (() => string)])[] = [];

  constructor(
    seed: number,
    readonly time = new VirtualClock(),
  ) {
    this.dice = new Dice(seed);
    this.store = new Store(this.time, this.dice);
    this.server = new Server(this.store);
  }

  /** Adds a line to the trace. Pass a function to defer the formatting until the trace is read. */
  note(text: string | (() => string)): void {
    this.notes.push([this.time.elapsed, text]);
  }

  count(what: string, detail = ''): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.note(`* ${what} ${detail}`);
  }

  violate(rule: string, about: Stored, detail = ''): void {
    const text = `${rule}: ${kindAndName(about)} ${detail}`.trim();
    this.violations.push(text);
    this.note(`! ${text}`);
  }

  trace(): string[] {
    return this.notes.map(
      ([at, text]) =>
        `${(at / 1000).toFixed(3).padStart(9)} ${typeof text === 'string' ? text : text()}`,
    );
  }

  /**
   * Runs a step of a controller or a user after a random delay. An API error just ends the step.
   */
  soon(minMs: number, maxMs: number, step: () => void): void {
    this.time.after(this.dice.between(minMs, maxMs), () => {
      try {
        step();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    });
  }

  /**
   * Returns a function that enqueues an object for `step`. As in a work queue, repeats are merged.
   */
  batching(minMs: number, maxMs: number, step: (object: Stored) => void): (object: Stored) => void {
    const due = new Set<string>();
    return (object) => {
      const { uid } = object.metadata;
      if (due.has(uid)) return;
      due.add(uid);
      this.soon(minMs, maxMs, () => {
        due.delete(uid);
        const current = this.store.current(object);
        if (current) step(current);
      });
    };
  }

  /** The objects that have an owner reference to this object. */
  dependents({ metadata: { uid } }: Stored, kind?: string): Stored[] {
    const candidates = kind ? this.store.list(kind) : this.store.all();
    return candidates.filter(({ metadata }) =>
      metadata.ownerReferences?.some((one) => one.uid === uid),
    );
  }

  /** The first of its owners that exists. */
  ownerOf({ metadata: { namespace, ownerReferences = [] } }: Stored): Stored | undefined {
    for (const { kind, name, uid } of ownerReferences) {
      const found = this.store.get(kind, { namespace, name });
      if (found?.metadata.uid === uid) return found;
    }
    return undefined;
  }

  /** Whether an object's owner is at a version that no server has, which nobody can look up. */
  hasUnknownOwner({ metadata: { ownerReferences: [owner] = [] } }: Stored): boolean {
    return owner?.apiVersion.endsWith(UNKNOWN_VERSION) ?? false;
  }

  /** The object's topmost owner, or the object itself if it has none. */
  rootOf(object: Stored): Stored {
    const owner = this.ownerOf(object);
    return owner ? this.rootOf(owner) : object;
  }
}
