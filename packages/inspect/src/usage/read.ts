import { timestamp } from '@headway-k8s/core';
import type { Connection } from '../cluster/connection.js';
import { samplesFromJobs } from './existing-jobs.js';
import { samplesFromPrometheus } from './prometheus.js';
import { groupUsage, type UsageGrouping, type UsageReport } from './report.js';

export interface UsageQuery {
  /** Undefined for all namespaces. */
  readonly namespace?: string;
  readonly sinceMs: number;
  readonly by: UsageGrouping;
  /**
   * A URL, or `namespace/service:port` to go through the API server's proxy. Without it, the report
   * is of the jobs that still exist.
   */
  readonly prometheus?: string;
}

/** Where the GPU-hours of queued jobs went. Throws if the source cannot be read. */
export async function readUsage(
  connection: Connection,
  { namespace, sinceMs, by, prometheus }: UsageQuery,
): Promise<UsageReport> {
  const now = connection.now();
  const from = Math.max(0, now - sinceMs);
  const { samples, unseen } = prometheus
    ? { samples: await samplesFromPrometheus(connection, prometheus, sinceMs), unseen: [] }
    : await samplesFromJobs(connection, namespace, from);
  const inScope = samples.filter((sample) => !namespace || sample.namespace === namespace);
  return {
    source: prometheus ? 'prometheus' : 'jobs',
    from: timestamp(from),
    to: timestamp(now),
    by,
    ...groupUsage(inScope, by),
    unseen,
  };
}
