import type { Logger } from '../telemetry/logger.js';
import type { Clock } from '../time/clock.js';
import type { Random } from '../time/random.js';
import type { ApiClient } from './api-client.js';
import type { Dial } from './outside.js';

/** The runtime's only ways to reach the outside, so that a simulation can replace them. */
export interface Environment {
  readonly client: ApiClient;
  readonly dial: Dial;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  /** The heap's limit, from which the caches' own limits follow. Without it they have none. */
  readonly heapBytes?: number;
}
