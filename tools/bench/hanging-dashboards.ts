// Whether dashboards that hang slow down the RayJobs whose dashboards answer.
import { RayJob } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { watchKind } from '@headway-k8s/core/runtime';
import { eventually, hang, startScriptedDashboard } from '@headway-k8s/testing';
import { World } from '../../e2e/harness/world.js';
import { percentile } from './statistics.js';

const JOBS = 200;
const HANGING = 20;
const ROUNDS = 3;
const PATIENCE_MS = 600_000;
/** Long enough for each hanging dashboard to have timed out once, and to hang again. */
const SETTLING_MS = 13_000;

const spec = {
  submissionMode: 'HTTPMode',
  entrypoint: 'true',
  rayClusterSpec: {
    headGroupSpec: { template: { spec: { containers: [{ name: 'ray', image: 'ray' }] } } },
  },
};

/** The sorted times, in ms, from Ray's success to `Complete`, for all jobs but the first `HANGING`. */
async function round(world: World, dashboard, hanging: number) {
  const { client } = world;
  const namespace = await world.namespace();
  const completedAt = new Map<string, number>();
  const jobs = watchKind(client, RayJob, {
    namespace,
    onChange({ key, after }) {
      if (after?.status?.jobDeploymentStatus === 'Complete' && !completedAt.has(key))
        completedAt.set(key, performance.now());
    },
  });
  const names = Array.from({ length: JOBS }, (_, index) => ({ namespace, name: `job-${index}` }));
  await Promise.all(names.map((metadata) => client.create(RayJob, { metadata, spec })));
  const until = (what: string, holds: () => boolean | Promise<boolean>) =>
    eventually(async () => {
      if (!(await holds())) throw new Error(`gave up waiting until ${what}`);
    }, PATIENCE_MS);
  await until('all jobs run', () =>
    names.every((name) => jobs.get(name)?.status?.jobStatus === 'RUNNING'),
  );

  const rays = names.map((name) => {
    const { rayClusterName, jobId } = jobs.get(name).status;
    return { head: dashboard.head(namespace, rayClusterName), jobId };
  });
  for (const { head } of rays.slice(0, hanging)) head.intercept(hang);
  await new Promise((resolve) => setTimeout(resolve, SETTLING_MS));
  const silent = jobs.list().filter(({ status }) => status.jobStatusCheckFailureStartTime).length;
  if (silent !== hanging) throw new Error(`${silent} dashboards were silent, not ${hanging}`);

  const endedAt = performance.now();
  for (const { head, jobId } of rays.slice(HANGING)) head.set(jobId, 'SUCCEEDED');
  await until('the rest complete', () => completedAt.size === JOBS - HANGING);

  for (const { head } of rays) head.intercept();
  await Promise.all(names.map((name) => client.delete(RayJob, name)));
  await until(
    'all is gone',
    async () => (await client.list(Pod, { namespace })).items.length === 0,
  );
  await jobs.stop();
  return [...completedAt.values()].map((time) => time - endedAt).sort((a, b) => a - b);
}

export async function run() {
  const dashboard = await startScriptedDashboard();
  const world = new World();
  const shipped = ['--audit-interval=10m', '--wait-report-delay=10s'];
  try {
    await world.start({
      operators: ['ray'],
      args: { ray: [`--dashboard-url=${dashboard.url}`, ...shipped] },
    });
    console.log(
      `${JOBS} RayJobs run, and ${JOBS - HANGING} succeed at once. Time until each is Complete:`,
    );
    for (let turn = 0; turn < 2 * ROUNDS; turn++) {
      const hanging = turn % 2 ? HANGING : 0;
      const times = await round(world, dashboard, hanging);
      const [median, last] = [0.5, 1].map((share) => (percentile(times, share) / 1000).toFixed(2));
      console.log(`${String(hanging).padStart(2)} hanging: median ${median} s, last ${last} s`);
    }
  } finally {
    await world.stop();
    await dashboard.close();
  }
}
