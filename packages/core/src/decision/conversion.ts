import type { Kind } from '../objects/kind.js';
import type { JsonObject } from '../objects/merge-patch.js';

/** Between a kind's stored version and one earlier version. Both edit raw JSON, and leave `metadata` alone. */
export interface Conversion {
  readonly kind: Kind;
  readonly earlierVersion: string;
  upgrade(draft: JsonObject): void;
  downgrade(draft: JsonObject): void;
}
