import { QueueLabel, Workload } from '@headway-k8s/api';
import { Pod, publishedWaits, type KubeObject } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { groupNameOf, isCurrent } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';
import { readOnce, withWatcher, type Reader } from '../cluster/reader.js';
import { isExactly } from '../cluster/ref.js';

/** How long to wait for the Workload of a job that has just been created. */
const MAX_WORKLOAD_WAIT_MS = 5000;

/** Whether a queue has it, or will have once its operator gets to it. */
export function isMeantForQueue({ discovery }: Connection, job: KubeObject): boolean {
  return (
    job.metadata.labels?.[QueueLabel.queueName] !== undefined &&
    discovery.notInstalled(Workload)?.reason !== 'CRDNotInstalled' &&
    !publishedWaits(job).some(({ reason }) => reason === 'NamespaceNotManaged')
  );
}

/** The Workloads through which a queue starts and stops a job. */
export async function ownWorkloads(connection: Connection, job: KubeObject): Promise<Workload[]> {
  if (isExactly(job, Workload)) return [job];
  const { namespace, uid } = job.metadata;
  const isExpected = isMeantForQueue(connection, job);
  const read = async (reader: Reader) => {
    const labels = { matchLabels: { [QueueLabel.jobUid]: uid } };
    const group = isExactly(job, Pod) && groupNameOf(job);
    const selection = group ? { fields: { 'metadata.name': group } } : { labels };
    const { found, unseen } = await reader.list(Workload, { namespace, ...selection });
    if (unseen && isExpected)
      throw new UserError(`it is in a queue, and its Workload cannot be read: ${unseen}`);
    return found.filter(isCurrent);
  };

  const present = namespace ? await read(readOnce(connection)) : [];
  if (present.length > 0 || !isExpected) return present;
  return withWatcher(connection, async (watcher) => {
    const deadline = AbortSignal.timeout(MAX_WORKLOAD_WAIT_MS);
    for (;;) {
      const found = await read(watcher);
      if (found.length > 0 || deadline.aborted) return found;
      await watcher.changed(deadline);
    }
  });
}
