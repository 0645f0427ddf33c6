import type { Connection } from '../cluster/connection.js';
import type { Target } from '../cluster/target.js';
import { summarise, type JobSummary } from '../jobs/summary.js';
import { placesInLine } from '../queues/line.js';
import { eventsAbout } from './events.js';
import { readParts } from './parts.js';
import { podDetailsOf, type PodDetails } from './pods.js';
import { timelineOf, type Moment } from './timeline.js';

export interface JobDetails {
  readonly summary: JobSummary;
  readonly timeline: readonly Moment[];
  readonly pods: readonly PodDetails[];
  readonly unseen: readonly string[];
}

const MAX_WORKLOADS = 8;

export async function readDetails(connection: Connection, target: Target): Promise<JobDetails> {
  const parts = await readParts(connection, target);
  const { job, workloads, pods } = parts;
  const uids = [job, ...workloads.slice(0, MAX_WORKLOADS)].map(({ metadata }) => metadata.uid);
  const [{ events, unseen }, places] = await Promise.all([
    eventsAbout(connection, uids),
    placesInLine(connection, workloads),
  ]);
  const summary = { ...summarise(parts), position: [...places.values()].find(Boolean) };
  return {
    summary,
    timeline: timelineOf(parts, summary.waits, events),
    pods: pods.map(podDetailsOf),
    unseen: [...parts.unseen, ...unseen],
  };
}
