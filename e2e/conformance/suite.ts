import type { NodeSpec } from '@headway-k8s/cluster';
import type { World } from '../harness/world.js';

export interface Verdict {
  readonly result: 'pass' | 'skip' | 'FAIL';
  readonly detail: string;
}

export type WhoseCrds = 'our CRDs' | 'upstream CRDs';

/** Plays one file's documents in a namespace of their own. It throws to fail. */
export type Play = (world: World, documents: unknown[], whose: WhoseCrds) => Promise<Verdict>;

/** The samples of one operator. */
export interface Suite {
  /** The operator, and its folder under `samples/` and `crds/`. */
  readonly name: 'jobset' | 'queue' | 'ray' | 'training';
  readonly flags: string[];
  readonly nodes?: readonly NodeSpec[];
  /** By file name. A file without an entry fails, as does an entry without a file. */
  readonly plays: ReadonlyMap<string, Play>;
}
