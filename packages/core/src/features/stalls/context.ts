import type { Wait } from '../../decision/outcome.js';
import type {
  Announcement,
  GaugeSample,
  RateLimitedAction,
  SharedRateLimit,
} from '../../decision/plan.js';
import type { View } from '../../decision/view.js';
import type { PublishedWait } from '../../decision/wait-annotation.js';
import type { KubeObject } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import type { StallPolicy } from './policy.js';
import type { StallRecord } from './record.js';

export interface JobContext {
  readonly job: KubeObject;
  readonly controls: JobControls;
  readonly policy: StallPolicy;
  readonly record: StallRecord;
  readonly shown: PublishedWait | undefined;
  readonly view: View;
  readonly rateLimit: SharedRateLimit;
}

export interface Assessment {
  readonly record: StallRecord;
  /** `announce` and `rateLimit` are options of the write that stores the record. */
  readonly announce?: readonly Announcement[];
  readonly rateLimit?: RateLimitedAction;
  readonly note?: string;
  readonly samples?: readonly GaugeSample[];
  /** Replaces the controller's own outcome. */
  readonly wait?: Wait;
}
