import { Pod, type ContainerStatus } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import type { DashboardRequest, Director } from './dashboards.js';
import { isRunning } from './replies.js';

const SUBMITTED_JOB_RUNS_MS = 1000;

async function submittersOf(
  client: ApiClient,
  { namespace, id }: DashboardRequest,
): Promise<ContainerStatus[]> {
  const { items } = await client.list(Pod, { namespace });
  return items.flatMap(({ spec, status }) => {
    const submitter = spec.containers.find(({ env }) =>
      env?.some(({ name, value }) => name === 'RAY_JOB_SUBMISSION_ID' && value === id),
    );
    return status?.containerStatuses?.filter(({ name }) => name === submitter?.name) ?? [];
  });
}

/**
 * Makes each Ray job follow its simulated submitter: it runs as long, and ends with the same
 * result. A job that is submitted over HTTP runs for a second.
 */
export function followPods(client: ApiClient): Director {
  return async (request) => {
    const { verb, id, jobs } = request;
    const known = jobs.get(id);
    if (verb !== 'get' || (known && !isRunning(known))) return undefined;
    const now = Date.now();
    if (known?.submitted) {
      if (now >= known.startTime + SUBMITTED_JOB_RUNS_MS)
        Object.assign(known, { status: 'SUCCEEDED', endTime: now });
      return undefined;
    }
    const states = (await submittersOf(client, request)).map(({ state }) => state);
    const exit = states.find((state) => state?.terminated)?.terminated;
    const startTime = known?.startTime ?? now;
    if (exit)
      jobs.set(id, { status: exit.exitCode ? 'FAILED' : 'SUCCEEDED', startTime, endTime: now });
    else if (states.some((state) => state?.running)) jobs.set(id, { status: 'RUNNING', startTime });
    return undefined;
  };
}
