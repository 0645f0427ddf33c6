import type { ApiWrite } from '../decision/plan.js';
import { resourceOf } from '../objects/kind.js';
import { nameWritten } from './describe-write.js';

const MAX_REMEMBERED = 4096;

const keyOf = (write: ApiWrite) =>
  `${resourceOf(write.kind)} ${nameWritten(write).namespace ?? ''}`;

/** The kinds, by namespace, of which the last create was stored. */
export class AcceptedCreates {
  private readonly keys = new Set<string>();

  hasLike(write: ApiWrite): boolean {
    return this.keys.has(keyOf(write));
  }

  note(write: ApiWrite, wasStored: boolean): void {
    if (this.keys.size >= MAX_REMEMBERED) this.keys.clear();
    if (wasStored) this.keys.add(keyOf(write));
    else this.keys.delete(keyOf(write));
  }
}
