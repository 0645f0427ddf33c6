import { spawnSync } from 'node:child_process';
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { RayCluster, RayJob } from '@headway-k8s/api';
import { Pod, Secret, Service } from '@headway-k8s/core';
import { startScriptedDashboard } from '@headway-k8s/testing';
import { useWorld } from '../harness/index.js';
import { rayStage } from './ray.fixture.js';

// Process mode has no route out, which keeps Ray from the cloud metadata addresses that it calls.
const world = useWorld({
  pods: 'process',
  simulatedRunFor: undefined,
  operators: ['ray'],
  args: { ray: ['--use-kubernetes-proxy'] },
});

const AWKWARD = 'it\'s "$HOME" $(RAY_JOB_SUBMISSION_ID) $$ `id` \\n\nü';
const AWKWARD_SPEC = {
  runtimeEnvYAML: `env_vars:\n  AWKWARD: ${JSON.stringify(AWKWARD)}\n`,
  metadata: { note: AWKWARD },
};

async function ranOnBothNodes(ray, status, headers = {}) {
  expect(status).toMatchObject({ jobDeploymentStatus: 'Complete', jobStatus: 'SUCCEEDED' });
  const { report, metadata, runtime_env } = await ray.jobInRay(status, headers);
  const cluster = status.rayClusterName;
  expect(report.hosts).toEqual([
    expect.stringMatching(`^${cluster}-head-`),
    expect.stringMatching(`^${cluster}-small-worker-`),
  ]);
  return { note: metadata?.note, given: runtime_env?.env_vars?.AWKWARD, seen: report.awkward };
}

const isRemoved = (ray) =>
  ray.until(async () => {
    const { namespace } = ray;
    expect((await world.client.list(RayCluster, { namespace })).items).toEqual([]);
    const labels = { matchLabels: { 'ray.io/is-ray-node': 'yes' } };
    expect((await world.client.list(Pod, { namespace, labels })).items).toEqual([]);
  });

describe('on a cluster of its own', () => {
  // The cluster of a test that failed would starve the next.
  afterEach(async () => {
    const { items } = await world.client.list(RayJob);
    await Promise.all(items.map(({ metadata }) => world.client.delete(RayJob, metadata)));
  });

  // A sidecar submits before the worker has joined, so its job must wait for it.
  const AWAIT_WORKER = `python -c "import ray, time; ray.init(); [time.sleep(1) for _ in iter(lambda: len(ray.nodes()), 2)]"`;

  test.each(['K8sJobMode', 'HTTPMode', 'SidecarMode'])(
    'a job in %s runs tasks on the head and the worker, and the cluster is then removed',
    async (submissionMode) => {
      const ray = await rayStage(world);
      await ray.run('spread', {
        ...AWKWARD_SPEC,
        submissionMode,
        rayClusterSpec: ray.clusterSpec(1),
        ...(submissionMode === 'SidecarMode' && {
          entrypoint: `sh -c '${AWAIT_WORKER} && python /program/main.py'`,
        }),
      });
      const status = await ray.reaches('spread');
      expect(await ranOnBothNodes(ray, status)).toEqual({
        note: AWKWARD,
        given: AWKWARD,
        // Ray itself expands the variables in `env_vars`.
        seen: AWKWARD.replace('$HOME', '/tmp'),
      });

      const name = { namespace: ray.namespace, name: 'spread' };
      await world.client.patch(RayJob, name, { spec: { shutdownAfterJobFinishes: true } });
      await isRemoved(ray);
    },
  );

  test('Ray runs all of an entrypoint that has several commands', async () => {
    const ray = await rayStage(world);
    const entrypoints = {
      plain: 'cd /tmp && test "a  b" != a || exit 1; exit 7',
      special: `for n in 3 4; do sum=$((sum + n)); done; test '$x' = \\$x && exit $sum`,
    };
    for (const [name, entrypoint] of Object.entries(entrypoints)) {
      const spec = { entrypoint, shutdownAfterJobFinishes: true };
      await ray.run(name, { ...spec, rayClusterSpec: ray.clusterSpec(0) });
      expect((await ray.reaches(name)).message).toContain('exit code 7');
      await isRemoved(ray);
    }
  });

  test('a job in InteractiveMode is followed once its id is given, behind token auth', async () => {
    const ray = await rayStage(world);
    const { namespace } = ray;
    await ray.run('spread', {
      entrypoint: undefined,
      submissionMode: 'InteractiveMode',
      rayClusterSpec: ray.clusterSpec(1, { authOptions: { mode: 'token' } }),
    });
    const { rayClusterName: name } = await ray.reaches('spread', ['Waiting']);
    const job = { entrypoint: 'python /program/main.py', submission_id: 'by-hand' };
    expect((await ray.dashboard(name, '', job)).status).toBe(401);
    const token = atob((await world.read(Secret, { namespace, name })).data.auth_token);
    const headers = { 'X-Ray-Authorization': `Bearer ${token}` };
    expect((await ray.dashboard(name, '', job, headers)).status).toBe(200);

    const edit = (spec) => world.client.patch(RayJob, { namespace, name: 'spread' }, { spec });
    await edit({ jobId: 'by-hand' });
    await ranOnBothNodes(ray, await ray.reaches('spread'), headers);
    await edit({ shutdownAfterJobFinishes: true });
    await isRemoved(ray);
  });

  test('a submitter that is killed before it submits gives SubmissionFailed', async () => {
    const ray = await rayStage(world);
    const command = ['sh', '-c', 'kill -9 $$$$'];
    await ray.run('killed', {
      rayClusterSpec: ray.clusterSpec(0),
      shutdownAfterJobFinishes: true,
      submitterConfig: { backoffLimit: 0 },
      submitterPodTemplate: {
        spec: { restartPolicy: 'Never', containers: [{ name: 'submit', image: 'ray', command }] },
      },
    });
    expect(await ray.reaches('killed')).toMatchObject({
      reason: 'SubmissionFailed',
      message: expect.stringMatching(/exit code 137.*Ray has no job/),
    });
    await isRemoved(ray);
  });

  test('a failing script gives AppFailed, though its submitter exits with 0', async () => {
    const ray = await rayStage(world);
    await ray.run('broken', {
      entrypoint: 'python -c "raise SystemExit(3)"',
      rayClusterSpec: ray.clusterSpec(0),
      shutdownAfterJobFinishes: true,
    });
    expect(await ray.reaches('broken')).toMatchObject({
      jobStatus: 'FAILED',
      reason: 'AppFailed',
      message: expect.stringContaining('exit code 3'),
    });
    await isRemoved(ray);
    const { items } = await world.client.list(Pod, { namespace: ray.namespace });
    expect(items.map(({ status }) => status.phase)).toEqual(['Succeeded']);
  });
});

describe("with Ray's own helpers", () => {
  const workers = async ({ namespace }) =>
    (
      await world.client.list(Pod, {
        namespace,
        labels: { matchLabels: { 'ray.io/node-type': 'worker' } },
      })
    ).items;

  test('the autoscaler adds a worker for a task, and takes it away once it is idle', async () => {
    const ray = await rayStage(world);
    const autoscalerOptions = { version: 'v2', idleTimeoutSeconds: 5 };
    const rayClusterSpec = ray.clusterSpec(0, { enableInTreeAutoscaling: true, autoscalerOptions });
    rayClusterSpec.headGroupSpec.rayStartParams['num-cpus'] = '0';
    rayClusterSpec.workerGroupSpecs[0].maxReplicas = 1;
    await ray.run('grows', {
      submissionMode: 'HTTPMode',
      entrypoint: 'python -c "import ray; ray.get(ray.remote(lambda: 1).remote())"',
      rayClusterSpec,
    });
    await ray.until(async () => expect(await workers(ray)).toHaveLength(1));
    expect((await ray.reaches('grows')).jobStatus).toBe('SUCCEEDED');
    await ray.until(async () => expect(await workers(ray)).toEqual([]));
    await world.client.delete(RayJob, { namespace: ray.namespace, name: 'grows' });
    await isRemoved(ray);
  });

  const withRedis = spawnSync('redis-server', ['--version']).status === 0 ? test : test.skip;

  withRedis(
    "with redis-server on PATH: a new head knows the old one's job, and a deletion empties Redis",
    async () => {
      const ray = await rayStage(world);
      const { namespace } = ray;
      const redis = ['redis-server', '--protected-mode', 'no', '--requirepass', 'secret'];
      const count = 'while sleep 1; do redis-cli --no-auth-warning -a secret dbsize; done';
      const containers = [
        { name: 'count', image: 'redis', command: ['sh', '-c', count] },
        { name: 'redis', image: 'redis', command: redis },
      ];
      const metadata = { namespace, name: 'redis', labels: { app: 'redis' } };
      await world.client.create(Pod, { metadata, spec: { containers } });
      await world.client.create(Service, {
        metadata,
        spec: { selector: metadata.labels, ports: [{ port: 6379 }] },
      });
      async function keys() {
        const lines = world.client.lines(Pod, metadata, 'log', {
          container: 'count',
          tailLines: 1,
        });
        for await (const line of lines) return Number(line);
      }

      const gcsFaultToleranceOptions = {
        redisAddress: 'redis:6379',
        redisPassword: { value: 'secret' },
      };
      await ray.startCluster('durable', ray.clusterSpec(0, { gcsFaultToleranceOptions }));
      const clusterSelector = { 'ray.io/cluster': 'durable' };
      await ray.run('kept', { submissionMode: 'HTTPMode', clusterSelector, entrypoint: 'true' });
      const status = await ray.reaches('kept');
      await ray.until(async () => expect(await keys()).toBeGreaterThan(0));
      const old = { namespace, name: status.rayClusterStatus.head.podName };
      await world.client.delete(Pod, old);
      await ray.until(async () => expect(await world.client.get(Pod, old)).toBeUndefined());
      await ray.until(async () =>
        expect(JSON.parse((await ray.dashboard('durable', status.jobId)).text).status).toBe(
          'SUCCEEDED',
        ),
      );

      await world.client.delete(RayCluster, { namespace, name: 'durable' });
      await isRemoved(ray);
      await ray.until(async () => expect(await keys()).toBe(0));
    },
  );
});

describe('on a shared cluster', () => {
  const clusterSelector = { 'ray.io/cluster': 'shared' };
  let ray;
  beforeAll(async () => {
    ray = await rayStage(world);
    await ray.startCluster('shared', ray.clusterSpec(0));
  }, 300_000);

  test('the scripted dashboard answers as the real one does', async () => {
    const scripted = await startScriptedDashboard();
    const base = scripted.url.replace('{namespace}/{cluster}', 'any/shared');
    async function askScripted(path: string, body?: object) {
      const options = body && { method: 'POST', body: JSON.stringify(body) };
      const response = await fetch(`${base}/api/jobs/${path}`, options);
      return { status: response.status, text: await response.text() };
    }
    // Times and addresses differ from run to run, and a traceback is told by its end.
    const VARYING = ['start_time', 'end_time', 'driver_agent_http_address', 'driver_node_id'];
    function shapeOf({ status, text }) {
      if (status !== 200)
        return {
          status,
          last: text
            .trim()
            .split('\n')
            .slice(status === 500 ? -2 : -1),
        };
      const body = JSON.parse(text);
      const times = { start: typeof body.start_time, end: typeof body.end_time };
      const fields = Object.entries(body).map(([key, value]) => [
        key,
        VARYING.includes(key) || value,
      ]);
      return { status, times, ...Object.fromEntries(fields), message: body.message?.split(',')[0] };
    }
    async function agree(path: string, body?: object) {
      const real = await ray.dashboard('shared', path, body);
      expect(shapeOf(await askScripted(path, body))).toEqual(shapeOf(real));
    }
    const becomes = (id, status) =>
      ray.until(async () =>
        expect(JSON.parse((await ray.dashboard('shared', id)).text).status).toBe(status),
      );

    try {
      await agree('nobody');
      await agree('nobody/stop', {});
      await agree('', { submission_id: 'empty' });
      for (const [id, entrypoint, status] of [
        ['good', 'true', 'SUCCEEDED'],
        ['bad', 'exit 1', 'FAILED'],
        ['long', 'sleep 600', 'RUNNING'],
      ]) {
        await agree('', { submission_id: id, entrypoint });
        await becomes(id, status);
        scripted.head('any', 'shared').set(id, status);
        await agree(id);
      }
      await agree('', { submission_id: 'good', entrypoint: 'true' });
      await agree('good/stop', {});
      await agree('long/stop', {});
      await becomes('long', 'STOPPED');
      await ray.until(() => agree('long'));
    } finally {
      await scripted.close();
    }
  });

  test("by the Pod's address, a job is stopped at its deadline, and when it is deleted", async () => {
    const byAddress = ['--use-kubernetes-proxy=false', '--dashboard-url=http://{podIP}:{port}'];
    await world.operator('ray').restart(byAddress);
    const spec = { submissionMode: 'HTTPMode', clusterSelector, entrypoint: 'sleep 600' };
    await ray.run('late', { ...spec, activeDeadlineSeconds: 15 });
    await ray.run('unwanted', spec);
    await ray.until(async () => expect((await ray.statusOf('unwanted')).jobStatus).toBe('RUNNING'));
    const unwanted = await ray.statusOf('unwanted');
    await world.client.delete(RayJob, { namespace: ray.namespace, name: 'unwanted' });

    const late = await ray.reaches('late');
    expect(late.reason).toBe('DeadlineExceeded');
    for (const job of [late, unwanted])
      await ray.until(async () => expect((await ray.jobInRay(job)).status).toBe('STOPPED'));
  });

  test("by the Service's name, a job whose head is replaced is lost, and not run again", async () => {
    await world.operator('ray').kill();
    const inCluster = await ray.operatorWithClusterDns();
    await ray.run('lost', { submissionMode: 'HTTPMode', clusterSelector, entrypoint: 'sleep 600' });
    await ray.until(async () => expect((await ray.statusOf('lost')).jobStatus).toBe('RUNNING'));
    const { head } = (await ray.statusOf('lost')).rayClusterStatus;
    await world.client.delete(Pod, { namespace: ray.namespace, name: head.podName });

    const { reason, message, jobId } = await ray.reaches('lost');
    expect({ reason, message }).toEqual({
      reason: 'AppFailed',
      message: expect.stringContaining('lost'),
    });
    await ray.until(async () =>
      expect(await ray.dashboard('shared', jobId)).toEqual({
        status: 404,
        text: `Job ${jobId} does not exist`,
      }),
    );
    inCluster.kill('SIGTERM');
  });
});
