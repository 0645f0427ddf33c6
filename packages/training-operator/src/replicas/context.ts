import type { TrainingJob } from '@headway-k8s/api';
import type { View } from '@headway-k8s/core';
import type { TrainingSettings } from '../settings/settings.js';
import type { Framework } from '../spec/framework.js';
import type { DefaultedJob } from '../spec/job.js';
import type { PodsAndServices } from './children.js';
import type { JobRecord } from './record.js';
import type { ReplicaState } from './replica-state.js';

export interface JobContext<T extends TrainingJob = TrainingJob> {
  readonly framework: Framework;
  readonly settings: TrainingSettings;
  readonly view: View;
  readonly object: T;
}

export interface DefaultedJobContext extends JobContext {
  readonly job: DefaultedJob;
}

/** What is known of any job, even one whose spec cannot be read. */
export interface TrainingJobContext<T extends TrainingJob = TrainingJob> extends JobContext<T> {
  readonly children: PodsAndServices;
  readonly record: JobRecord;
}

/** The context of a job whose spec can be read, with the state of each replica. */
export interface ReplicaContext<T extends TrainingJob = TrainingJob> extends TrainingJobContext<T> {
  readonly job: DefaultedJob<T>;
  readonly replicas: readonly ReplicaState[];
}
