import type { Metrics } from '../telemetry/metrics.js';
import type { AcceptedCreates } from '../writer/accepted-creates.js';
import type { EventRecorder } from '../writer/events.js';
import type { MeterReadings } from './meter-readings.js';
import type { RateLimiter } from './rate-limiter.js';
import type { WriteRate } from './status-debouncer.js';
import type { ViewSources } from './tracked-view.js';

/** What the controllers of one operator share while it leads. */
export interface Runtime extends ViewSources {
  /** The operator's name. */
  readonly name: string;
  /** The one namespace that the operator serves, if it does not serve all. */
  readonly namespace?: string;
  readonly events: EventRecorder;
  readonly metrics: Metrics;
  /** Set if a controller has a meter. */
  readonly readings?: MeterReadings;
  readonly rateLimiter: RateLimiter;
  readonly acceptedCreates: AcceptedCreates;
  readonly writeRate: WriteRate;
  /** How long a wait lasts before it is shown. */
  readonly waitDelayMs: number;
  /** Objects of one kind handled at once, if not the work queue's default. */
  readonly workers?: number;
  /** Throws if another replica may now hold the Lease. */
  readonly checkLeader: () => void;
  /** Aborts when this process stops leading. */
  readonly signal: AbortSignal;
}
