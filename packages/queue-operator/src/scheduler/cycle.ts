import type { Workload } from '@headway-k8s/api';
import type { ReadonlyLedger } from '../quota/ledger.js';
import type { Admission } from '../workload/state.js';
import { assign, whyNever, type Shortfall } from './assignment.js';
import type { Claim } from './claim.js';
import { inOrder, placeIn } from './line.js';

/** Workloads that make the same claim, in order. */
export interface Contenders {
  readonly claim: Claim;
  readonly workloads: readonly Workload[];
}

export interface CycleInput {
  readonly contenders: readonly Contenders[];
  readonly usage: ReadonlyLedger;
  /** Whether a Workload that waits for quota holds back those behind it. */
  readonly strict: boolean;
  readonly mostAdmissions: number;
  /** Its admission is unlikely to be stored, so it gets only what the others leave. */
  readonly isRefused: (workload: Workload) => boolean;
}

export interface Cycle {
  readonly admitted: readonly {
    readonly workload: Workload;
    readonly assignments: Admission['podSetAssignments'];
  }[];
  /** The first Workload that waits for quota. */
  readonly next?: { readonly workload: Workload; readonly shortfall: Shortfall };
}

interface Cursor extends Contenders {
  readonly index: number;
  readonly head: Workload;
}

function cursorAt({ claim, workloads }: Contenders, index: number): Cursor | undefined {
  const head = workloads[index];
  return head && { claim, workloads, index, head };
}

/** Costs one try for each shape and each admission, however many Workloads wait. */
export function runCycle(input: CycleInput): Cycle {
  const admitted: Cycle['admitted'][number][] = [];
  const refused: Cursor[] = [];
  let { usage } = input;
  let next: Cycle['next'];

  const hasRoom = () => admitted.length < input.mostAdmissions;
  const take = ({ head, claim }: Cursor) => {
    const result = assign(claim, usage);
    if (result.fits) {
      usage = result.usage;
      admitted.push({ workload: head, assignments: result.assignments });
    }
    return result;
  };

  // The last is the first in order.
  const cursors = input.contenders
    .flatMap((contenders) => cursorAt(contenders, 0) ?? [])
    .sort((a, b) => inOrder(b.head, a.head));

  for (let cursor = cursors.pop(); cursor && hasRoom(); cursor = cursors.pop()) {
    if (input.isRefused(cursor.head)) refused.push(cursor);
    else {
      const result = take(cursor);
      if (!result.fits) {
        if (next || whyNever(cursor.claim)) continue;
        next = { workload: cursor.head, shortfall: result };
        if (input.strict) break;
        continue;
      }
    }
    const following = cursorAt(cursor, cursor.index + 1);
    if (!following) continue;
    const place = placeIn(cursors, (other) => inOrder(other.head, following.head) > 0);
    cursors.splice(place, 0, following);
  }

  for (const cursor of refused) if (hasRoom()) take(cursor);
  return { admitted, next };
}
