import { RayCluster, Workload } from '@headway-k8s/api';
import { serveDashboards, followPods } from '@headway-k8s/cluster/internal';
import { Job, Pod, Service } from '@headway-k8s/core';
import { watchKind, type ApiClient } from '@headway-k8s/core/runtime';
import { JOB_KINDS } from './jobs.js';
import type { Ledger } from './ledger.js';

const CHILD_KINDS = [Pod, Service, Job, RayCluster, Workload];

/** Feeds the ledger from the API server itself, and from Ray's stand-in. */
export async function observe(client: ApiClient, ledger: Ledger) {
  const watches = new Map(
    [...new Set([...JOB_KINDS, ...CHILD_KINDS])].map((kind) => {
      const watch = watchKind(client, kind, {
        onChange({ before, after }) {
          const { name, ownerReferences } = (after ?? before).metadata;
          if (JOB_KINDS.includes(kind) && !ownerReferences)
            ledger.seeJob(name, after, performance.now());
          if (after && CHILD_KINDS.includes(kind)) ledger.seeChild(after, watch.list());
          if (kind === Workload) ledger.seeWorkloads(watch.list(), performance.now());
        },
      });
      return [kind, watch];
    }),
  );
  await Promise.all([...watches.values()].map(({ synced }) => synced));

  const follow = followPods(client);
  const dashboard = { isHanging: false, hungCalls: 0 };
  const dashboards = await serveDashboards(async (request) => {
    const { verb, id, jobs, body, cluster } = request;
    if (dashboard.isHanging) return new Promise(() => dashboard.hungCalls++);
    if (verb !== 'submit') return follow(request);
    if (!jobs.has(id)) ledger.seeSubmission(String(body.entrypoint), cluster);
    return undefined;
  });

  return {
    dashboard,
    dashboardUrl: dashboards.url,
    pods: () => watches.get(Pod)!.list(),
    stop: () =>
      Promise.all([dashboards.close(), ...[...watches.values()].map((one) => one.stop())]),
  };
}

export type Observer = Awaited<ReturnType<typeof observe>>;
