import type { TrainingJob } from '@headway-k8s/api';
import type { View } from '@headway-k8s/core';
import type { Settings } from '../settings/settings.js';
import type { Framework } from '../spec/framework.js';
import type { Job } from '../spec/job.js';
import type { Children } from './children.js';
import type { JobRecord } from './record.js';
import type { Slot } from './replica-state.js';

/** What is known of any job, even one whose spec cannot be read. */
export interface Situation<T extends TrainingJob = TrainingJob> {
  readonly framework: Framework;
  readonly settings: Settings;
  readonly view: View;
  readonly object: T;
  readonly children: Children;
  readonly record: JobRecord;
}

/** What every step of one decision works from. */
export interface Pass<T extends TrainingJob = TrainingJob> extends Situation<T> {
  readonly job: Job<T>;
  readonly slots: readonly Slot[];
}
