// A project that names this file under `types` may give a wait only a declared reason.
import type { Reason } from './reasons/registry.js';

declare module '@headway-k8s/core' {
  interface Register {
    waitReason: Reason;
  }
}
