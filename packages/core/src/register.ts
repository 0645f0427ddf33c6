// Holds this package to its own reasons. Nothing imports this file, so other people's stay free.
import type { ReasonIn } from './decision/reason.js';
import type { CORE_REASONS } from './features/stalls/reasons.js';

declare module './decision/reason.js' {
  interface Register {
    waitReason: ReasonIn<typeof CORE_REASONS>;
  }
}
