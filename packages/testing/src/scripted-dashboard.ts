import { followPods, serveDashboards } from '@headway-k8s/cluster/internal';
import type {
  DashboardRequest,
  Dashboards,
  Director,
  SimulatedJob,
  SimulatedServe,
} from '@headway-k8s/cluster/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';

/** One simulated Ray cluster's dashboard. */
export interface ScriptedHead {
  readonly jobs: Map<string, SimulatedJob>;
  readonly serve: SimulatedServe;
  readonly requests: readonly DashboardRequest[];
  /** Sets a job's status, and creates the job if it was never submitted. */
  set(id: string, status: SimulatedJob['status']): void;
  /** Sets a hook that runs before each reply. Call with no argument to remove it. */
  intercept(director?: Director): void;
}

export interface ScriptedDashboard extends Pick<Dashboards, 'respond'> {
  /** The value of the Ray operator's `--dashboard-url`. */
  readonly url: string;
  head(namespace: string, cluster: string): ScriptedHead;
  close(): Promise<void>;
}

/** A dashboard that takes the request and never answers. */
export const hang: Director = () => new Promise(() => undefined);

/**
 * Stands in for Ray's dashboards on loopback. Jobs change only when a test sets them. With
 * `follow`, each job instead runs as long as its simulated submitter, and ends with the same
 * result.
 */
export async function startScriptedDashboard(
  options: { readonly follow?: () => ApiClient } = {},
): Promise<ScriptedDashboard> {
  const scripts = new Map<string, { requests: DashboardRequest[]; director?: Director }>();
  const scriptOf = (namespace: string, cluster: string) => {
    const script = scripts.get(`${namespace}/${cluster}`) ?? { requests: [] };
    scripts.set(`${namespace}/${cluster}`, script);
    return script;
  };
  const dashboards = await serveDashboards(async (request) => {
    const { requests, director } = scriptOf(request.namespace, request.cluster);
    requests.push(request);
    return (director ?? (options.follow && followPods(options.follow())))?.(request);
  });

  return {
    url: dashboards.url,
    respond: dashboards.respond,
    close: () => dashboards.close(),
    head(namespace, cluster) {
      const script = scriptOf(namespace, cluster);
      const jobs = dashboards.jobsOf(namespace, cluster);
      return {
        jobs,
        serve: dashboards.serveOf(namespace, cluster),
        requests: script.requests,
        set(id, status) {
          const endTime = status === 'PENDING' || status === 'RUNNING' ? undefined : Date.now();
          jobs.set(id, { startTime: Date.now(), ...jobs.get(id), status, endTime });
        },
        intercept(director) {
          script.director = director;
        },
      };
    },
  };
}
