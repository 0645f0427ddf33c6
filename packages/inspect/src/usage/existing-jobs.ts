// The totals of the Workloads that still exist, for a cluster with no Prometheus.
import { QueueLabel, Workload } from '@headway-k8s/api';
import { controllerOf, hasLabel, keyOf, Pod } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { currentAccount, groupNameOf, JOB_KINDS, jobKindOf, sumOf } from '@headway-k8s/jobs';
import { tallyParts, timelineOf, usageRecordOf, type Tally } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';
import { readOnce, unseenIn } from '../cluster/reader.js';
import { resultOfAny } from '../objects/job-state.js';
import type { UsageSample } from './report.js';

/** By the UID of their job, the key of their group, or the UID of a Pod that is queued alone. */
function podsByOwner(ofJobs: readonly Pod[], gated: readonly Pod[]): Map<string, Pod[]> {
  const owners = new Map<string, Pod[]>();
  const add = (key: string, pod: Pod) => owners.get(key)?.push(pod) ?? owners.set(key, [pod]);
  for (const pod of ofJobs) add(pod.metadata.labels?.[QueueLabel.podJobUid] ?? '', pod);
  for (const pod of gated) {
    const name = groupNameOf(pod);
    add(name ? keyOf({ namespace: pod.metadata.namespace, name }) : pod.metadata.uid, pod);
  }
  return owners;
}

function samplesOf({ metadata, spec }: Workload, tally: Tally, isLoss: boolean): UsageSample[] {
  const where = { namespace: metadata.namespace ?? '', queue: spec?.queueName ?? '' };
  return Object.entries(tally).map(([key, seconds]) => ({
    ...where,
    ...tallyParts(key),
    isLoss,
    seconds,
  }));
}

/** The whole totals of each Workload that has held GPUs since `from`. */
export async function samplesFromJobs(
  connection: Connection,
  namespace: string | undefined,
  from: number,
): Promise<{ readonly samples: UsageSample[]; readonly unseen: string[] }> {
  const reader = readOnce(connection, { cached: true });
  const absence = connection.discovery.notInstalled(Workload);
  const workloads = await reader.list(Workload, { namespace });
  const refusal = absence?.message ?? workloads.unseen;
  if (refusal) throw new UserError(`cannot list the queued jobs: ${refusal}`);

  const used = new Set(workloads.found.map((workload) => jobKindOf(controllerOf(workload))));
  const [ofJobs, gated, ...jobs] = await Promise.all([
    reader.list(Pod, { namespace, labels: hasLabel(QueueLabel.podJobUid) }),
    reader.list(Pod, { namespace, labels: hasLabel(QueueLabel.managed) }),
    ...JOB_KINDS.filter((one) => used.has(one)).map(({ kind }) => reader.list(kind, { namespace })),
  ]);
  const now = connection.now();
  const pods = podsByOwner(ofJobs.found, gated.found);
  const jobByUid = new Map(jobs.flatMap(({ found }) => found).map((j) => [j.metadata.uid, j]));
  const samples = workloads.found.flatMap((workload) => {
    const { metadata } = workload;
    const uid = controllerOf(workload)?.uid ?? metadata.labels?.[QueueLabel.jobUid] ?? '';
    const job = jobByUid.get(uid);
    const timeline = timelineOf({
      workload,
      job,
      result: job && resultOfAny(job),
      pods: pods.get(keyOf(metadata)) ?? pods.get(uid) ?? [],
    });
    const { gpus, changedAt, seconds, lost } = currentAccount(
      timeline,
      usageRecordOf(workload),
      now,
    );
    if (sumOf(gpus) === 0 && changedAt < from) return [];
    return [...samplesOf(workload, seconds, false), ...samplesOf(workload, lost, true)];
  });
  return { samples, unseen: unseenIn([ofJobs, gated, ...jobs]) };
}
