import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RayCluster, RayJob } from '@headway-k8s/api';
import { installOperator } from '@headway-k8s/cluster';
import { shippedOperator, type World } from '../harness/index.js';
import { stage } from './python-job.fixture.js';

const PRINT_VERSION = 'import importlib.metadata as m; print(m.version("ray"), end="")';
const RAY_VERSION = execFileSync('python', ['-c', PRINT_VERSION], { encoding: 'utf8' });
const CLUSTER_DNS = '10.244.0.1';

const ENV = Object.entries({
  RAY_USAGE_STATS_ENABLED: '0',
  // By default it is sized from the machine's memory, and outgrows /dev/shm.
  RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES: '200000000',
  // By default the dashboard gives up after 30 s, which is too soon on a busy machine.
  RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT: '300',
}).map(([name, value]) => ({ name, value }));

/** A namespace in which real Ray runs one of `programs/`. */
export async function rayStage(world: World, program = 'spread.py') {
  const { client } = world;
  const scene = await stage(world, program);
  const { namespace, until } = scene;
  const group = () => {
    const template = scene.template('ray', 'python', { env: ENV });
    delete template.spec.containers[0].command;
    return { template, rayStartParams: { 'num-cpus': '1' } };
  };
  const clusterSpec = (workers: number, more = {}) => ({
    rayVersion: RAY_VERSION,
    headGroupSpec: group(),
    workerGroupSpecs: [{ groupName: 'small', replicas: workers, ...group() }],
    ...more,
  });
  const statusOf = async (name: string) => (await world.read(RayJob, { namespace, name })).status;

  /** The real dashboard's reply, through the API server. */
  async function dashboard(cluster: string, path: string, body?: object, headers = {}) {
    const response = await client.send({
      method: body ? 'POST' : 'GET',
      path: `/api/v1/namespaces/${namespace}/services/${cluster}-head-svc:dashboard/proxy/api/jobs/${path}`,
      headers: { 'Content-Type': 'application/json', ...headers },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    });
    let text = '';
    for await (const chunk of response.body) text += chunk;
    return { status: response.status, text };
  }

  return {
    ...scene,
    clusterSpec,
    dashboard,
    statusOf,

    /** As in a Pod, it has the cluster's DNS server, by way of a mount namespace of its own. */
    async operatorWithClusterDns() {
      const { operator, script } = shippedOperator('ray');
      const file = join(world.cluster.privateDirectory, 'resolv.conf');
      writeFileSync(file, `nameserver ${CLUSTER_DNS}\n`);
      const shell = ['sh', '-c', 'mount --bind "$0" /etc/resolv.conf && exec "$@"', file];
      const command = ['unshare', '--mount', ...shell, process.execPath, script];
      const args = ['--leader-elect=false'];
      return (await installOperator(world.cluster, operator, { command, args })).start();
    },

    async startCluster(name: string, spec: object) {
      await client.create(RayCluster, { metadata: { namespace, name }, spec });
      await until(async () => {
        const { status } = await world.read(RayCluster, { namespace, name });
        if (status?.state !== 'ready') throw new Error(`${name} is not ready`);
      });
    },

    run: (name: string, spec: object) =>
      client.create(RayJob, {
        metadata: { namespace, name },
        spec: { entrypoint: 'python /program/main.py', ...spec },
      }),

    reaches: (name: string, states = ['Complete', 'Failed', 'ValidationFailed']) =>
      until(async () => {
        const status = await statusOf(name);
        if (!states.includes(status?.jobDeploymentStatus))
          throw new Error(`${name} is at ${JSON.stringify(status)}`);
        return status;
      }),

    /** What Ray holds of a job, and the report that the job printed. */
    async jobInRay({ rayClusterName, jobId }, headers = {}) {
      const read = async (path) =>
        JSON.parse((await dashboard(rayClusterName, path, undefined, headers)).text);
      const { logs } = await read(`${jobId}/logs`);
      const line = logs.split('\n').find((text) => text.startsWith('{"hosts"'));
      return { ...(await read(jobId)), report: line && JSON.parse(line) };
    },
  };
}
