import { Dice } from './dice.js';
import { titleOf, type Stored } from './model/objects.js';
import { Server } from './model/server.js';
import { Refusal, Store } from './model/store.js';
import { Timeline } from './timeline.js';

export const NAMESPACE = 'team';

/** What all the parts of one run share. */
export class World {
  readonly dice: Dice;
  readonly store: Store;
  readonly server: Server;
  /** How often each thing of note happened. */
  readonly counts: Record<string, number> = {};
  readonly violations: string[] = [];
  /** Whether faults are still being injected. */
  isStormy = true;
  /** Whether a Pod's create has landed after it was given up for lost. */
  hasLatePod = false;
  private readonly notes: (readonly [at: number, words: string | (() => string)])[] = [];

  constructor(
    seed: number,
    readonly time = new Timeline(),
  ) {
    this.dice = new Dice(seed);
    this.store = new Store(this.time, this.dice);
    this.server = new Server(this.store);
  }

  /** A function is called only if the trace is read. */
  note(words: string | (() => string)): void {
    this.notes.push([this.time.elapsed, words]);
  }

  count(what: string, detail = ''): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.note(`* ${what} ${detail}`);
  }

  violate(rule: string, about: Stored, detail = ''): void {
    const words = `${rule}: ${titleOf(about)} ${detail}`.trim();
    this.violations.push(words);
    this.note(`! ${words}`);
  }

  trace(): string[] {
    return this.notes.map(
      ([at, words]) =>
        `${(at / 1000).toFixed(3).padStart(9)} ${typeof words === 'string' ? words : words()}`,
    );
  }

  /** A step of Kubernetes or of a user, which a refusal simply ends. */
  soon(least: number, most: number, step: () => void): void {
    this.time.after(this.dice.between(least, most), () => {
      try {
        step();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    });
  }

  /** Gives the way to ask for one more run of `step` on an object, however often it is asked. */
  batching(least: number, most: number, step: (object: Stored) => void): (object: Stored) => void {
    const due = new Set<string>();
    return (object) => {
      const { uid } = object.metadata;
      if (due.has(uid)) return;
      due.add(uid);
      this.soon(least, most, () => {
        due.delete(uid);
        const current = this.store.current(object);
        if (current) step(current);
      });
    };
  }

  /** Those that name it as an owner. */
  dependents({ metadata: { uid } }: Stored, kind?: string): Stored[] {
    const candidates = kind ? this.store.list(kind) : this.store.all();
    return candidates.filter(({ metadata }) =>
      metadata.ownerReferences?.some((one) => one.uid === uid),
    );
  }

  ownerOf({ metadata: { namespace, ownerReferences: [owner] = [] } }: Stored): Stored | undefined {
    const found = owner && this.store.get(owner.kind, { namespace, name: owner.name });
    return found?.metadata.uid === owner?.uid ? found : undefined;
  }

  /** The job that it belongs to, or itself. */
  rootOf(object: Stored): Stored {
    const owner = this.ownerOf(object);
    return owner ? this.rootOf(owner) : object;
  }
}
