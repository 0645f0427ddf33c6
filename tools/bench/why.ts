// How long `headway why` takes, from the program's start to its end, in a cluster of 10,000 Pods.
import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterQueue, JobSet, LocalQueue, ResourceFlavor, Workload } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import { World } from '../../e2e/harness/world.js';

const PODS = 10_000;
const JOB_PODS = 100;
const WORKLOADS = 1000;
const ROUNDS = 5;
const LIMIT_MS = 2000;
const PATIENCE_MS = 900_000;
const SETTLING_MS = 10_000;
const SHIPPED = ['--leader-elect=true', '--audit-interval=10m', '--wait-report-delay=10s'];

const cli = dirname(createRequire(import.meta.url).resolve('@headway-k8s/cli/package.json'));

const template = (spec = {}) => ({
  spec: {
    restartPolicy: 'Never',
    containers: [{ name: 'main', image: 'busybox', resources: { requests: { cpu: '100m' } } }],
    ...spec,
  },
});

function jobSet(namespace: string, name: string, podSpec = {}) {
  const spec = { parallelism: JOB_PODS, completions: JOB_PODS, template: template(podSpec) };
  return {
    metadata: { namespace, name, labels: { 'kueue.x-k8s.io/queue-name': 'main' } },
    spec: { replicatedJobs: [{ name: 'main', template: { spec } }] },
  };
}

function ask(world: World, namespace: string, name: string) {
  const args = ['why', `jobset/${name}`, '-n', namespace, '-o', 'json'];
  const env = { ...process.env, KUBECONFIG: world.cluster.kubeconfig };
  const startedAt = performance.now();
  return new Promise<{ ms: number; answer: string }>((resolve) =>
    execFile(
      process.execPath,
      [join(cli, 'dist/bin/headway.js'), ...args],
      { env },
      (_, out, error) => {
        const report = out ? JSON.parse(out) : { state: error, causes: [] };
        resolve({
          ms: performance.now() - startedAt,
          answer: report.causes[0]?.reason ?? report.state,
        });
      },
    ),
  );
}

/** All in the jobs' own namespace, which is the hardest case for reads by label. */
async function populate(world: World, namespace: string) {
  const { client } = world;
  const resources = [{ name: 'cpu', nominalQuota: (2 * JOB_PODS) / 10 }];
  const resourceGroups = [{ coveredResources: ['cpu'], flavors: [{ name: 'any', resources }] }];
  await client.create(ResourceFlavor, { metadata: { name: 'any' } });
  await client.create(ClusterQueue, {
    metadata: { name: 'all' },
    spec: { namespaceSelector: {}, resourceGroups },
  });
  await client.create(LocalQueue, {
    metadata: { namespace, name: 'main' },
    spec: { clusterQueue: 'all' },
  });

  const settle = async (name: string, expected: string, podSpec = {}) => {
    await client.create(JobSet, jobSet(namespace, name, podSpec));
    await eventually(async () => {
      const { answer } = await ask(world, namespace, name);
      if (answer !== expected) throw new Error(`${name} is ${answer}, not ${expected}`);
    }, PATIENCE_MS);
    return [name, expected];
  };
  const cases = [
    await settle('running', 'running'),
    await settle('unschedulable', 'PodUnschedulable', { nodeSelector: { no: 'such' } }),
    await settle('queued', 'WaitingForQuota'),
  ];

  const others = (count: number, make: (name: string) => Promise<unknown>) =>
    Promise.all(Array.from({ length: count }, (_, index) => make(`other-${index}`)));
  const podSets = [{ count: 1, template: template() }];
  await others(WORKLOADS - cases.length, (name) =>
    client.create(Workload, {
      metadata: { namespace, name },
      spec: { queueName: 'main', podSets },
    }),
  );
  await others(PODS - 2 * JOB_PODS, (name) =>
    client.create(Pod, {
      metadata: { namespace, name, labels: { name } },
      ...template({ schedulerName: 'none' }),
    }),
  );
  await sleep(SETTLING_MS);
  return cases;
}

export async function run() {
  const world = new World();
  try {
    await world.start({
      operators: ['jobset', 'queue'],
      args: { jobset: SHIPPED, queue: SHIPPED },
      nodes: 4,
    });
    const namespace = await world.namespace();
    const cases = await populate(world, namespace);
    const { length } = (await world.client.list(Pod, { namespace })).items;
    console.log(
      `${length} Pods and ${WORKLOADS} Workloads. Each JobSet asks for ${JOB_PODS} Pods.`,
    );
    for (const [name, expected] of cases) {
      const times = [];
      for (let round = 0; round < ROUNDS; round++) {
        const { ms, answer } = await ask(world, namespace, name);
        if (answer !== expected) throw new Error(`${name} is ${answer}, not ${expected}`);
        times.push(ms);
      }
      times.sort((a, b) => a - b);
      const median = times[ROUNDS >> 1];
      const worst = times[ROUNDS - 1];
      console.log(
        `${name.padEnd(13)} median ${(median / 1000).toFixed(2)} s, worst ${(worst / 1000).toFixed(2)} s`,
      );
      if (median >= LIMIT_MS) process.exitCode = 1;
    }
  } finally {
    await world.stop();
  }
}
