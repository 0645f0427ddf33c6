// Plays Ray, and the programs that KubeRay's tests submit, on simulated Pods.
import { setTimeout as sleep } from 'node:timers/promises';
import { RayJob } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { podScript, type ScriptedDashboard } from '@headway-k8s/testing';

/** The first whose text is in an entrypoint gives its seconds and its ending. */
const PROGRAMS = [
  ['long_running_counter.py', 60, 'SUCCEEDED'],
  ['long_running.py', Infinity, 'SUCCEEDED'],
  ['time.sleep(60)', 60, 'SUCCEEDED'],
  ['stop.py', 20, 'STOPPED'],
  ['fail.py', 3, 'FAILED'],
  ['', 8, 'SUCCEEDED'],
] as const;

function runningSubmitters(pods, id: string) {
  return pods.flatMap(({ metadata, spec, status }) => {
    const submitter = spec.containers.find(({ env }) =>
      env?.some(({ name, value }) => name === 'RAY_JOB_SUBMISSION_ID' && value === id),
    );
    const { state } = status.containerStatuses?.find(({ name }) => name === submitter?.name) ?? {};
    const isScripted = 'simulate.headway.dev/run-for' in (metadata.annotations ?? {});
    return state?.running && !isScripted ? [{ metadata, container: submitter.name }] : [];
  });
}

export async function playRay(
  client: ApiClient,
  dashboard: ScriptedDashboard,
  signal: AbortSignal,
) {
  /** By job id, the head Pod that took it. */
  const hosts = new Map<string, string>();

  async function advance({ metadata, spec, status }, pods) {
    const { jobId, rayClusterName } = status;
    const head = dashboard.head(metadata.namespace, rayClusterName);
    const headPod = pods.find(
      ({ metadata: { labels = {}, deletionTimestamp } }) =>
        labels['ray.io/cluster'] === rayClusterName &&
        labels['ray.io/node-type'] === 'head' &&
        !deletionTimestamp,
    );
    const host = headPod?.metadata.uid;
    const isUp = headPod?.status.containerStatuses?.every(({ ready }) => ready);
    const submitters = runningSubmitters(pods, jobId);
    if (!hosts.has(jobId)) {
      if (!head.jobs.has(jobId) && !(isUp && submitters.length > 0)) return;
      hosts.set(jobId, host);
      head.set(jobId, 'RUNNING');
    }
    if (hosts.get(jobId) !== host) head.jobs.delete(jobId);

    const job = head.jobs.get(jobId);
    const [, seconds, ending] = PROGRAMS.find(([text]) => (spec.entrypoint ?? '').includes(text));
    if (job?.status === 'RUNNING') {
      if (Date.now() >= job.startTime + seconds * 1000) head.set(jobId, ending);
      return;
    }
    // A sidecar waits for its job and ends as that does. A submitter Job only follows the log.
    const hasFailed = !job || (job.status === 'FAILED' && spec.submissionMode === 'SidecarMode');
    for (const { metadata, container } of submitters) {
      const annotations = podScript({ container, runFor: '0s', exitCode: hasFailed ? 1 : 0 });
      // The Pod may have gone. If not, the next round tries again.
      await client.patch(Pod, metadata, { metadata: { annotations } }).catch(() => undefined);
    }
  }

  while (!signal.aborted) {
    const [jobs, pods] = await Promise.all([client.list(RayJob), client.list(Pod)]);
    for (const job of jobs.items.filter(({ status }) => status?.jobId && status.rayClusterName))
      await advance(
        job,
        pods.items.filter(({ metadata }) => metadata.namespace === job.metadata.namespace),
      );
    await sleep(1000);
  }
}
