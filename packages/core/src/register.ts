// Makes an undeclared wait reason a type error in this package. Nothing imports this file, so other
// people's operators may use any reason.
import type { ReasonIn } from './decision/reason.js';
import type { CORE_REASONS } from './features/stalls/reasons.js';

declare module './decision/reason.js' {
  interface Register {
    waitReason: ReasonIn<typeof CORE_REASONS>;
  }
}
