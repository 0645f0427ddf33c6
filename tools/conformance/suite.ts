import type { NodeSpec } from '@headway-k8s/cluster';
import type { ShippedName } from '../../e2e/harness/operator-under-test.js';
import type { PeerName } from '../../e2e/peers/release.js';
import type { World } from '../../e2e/harness/world.js';

export interface Verdict {
  readonly result: 'pass' | 'skip' | 'FAIL';
  readonly detail: string;
}

export type WhoseCrds = 'our CRDs' | 'upstream CRDs';

/** Plays one file's documents in a namespace of their own. It throws to fail. */
export type Play = (
  world: World,
  documents: unknown[],
  whose: WhoseCrds,
  readSample: (file: string) => Promise<unknown[]>,
) => Promise<Verdict>;

/** The samples of one operator. */
export interface Suite {
  /** Upstream's operator, and its folder under `samples/` and `crds/`. */
  readonly name: PeerName;
  /** Operators that run beside it, on CRDs from the same source. */
  readonly beside?: readonly ShippedName[];
  readonly flags: string[];
  /** The CRDs of other projects. */
  readonly crds?: readonly object[];
  readonly nodes?: readonly NodeSpec[];
  /** By file name. A file without an entry fails, as does an entry without a file. */
  readonly plays: ReadonlyMap<string, Play>;
  /** By kind, the play for any other manifest that has one, such as a vendor's. */
  readonly fieldPlays?: Readonly<Record<string, Play>>;
  /** Files that reconfigure the operator. They are played one by one, after the rest. */
  readonly alone?: readonly string[];
}
