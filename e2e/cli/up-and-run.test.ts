import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually } from '@headway-k8s/testing';
import { parse, stringify } from 'yaml';
import { namespacesWork } from '../cluster/namespaces.fixture.js';
import {
  cleanUp,
  descendantsOf,
  expectRefusal,
  headway,
  scratch,
  start,
  survivorsOf,
  write,
} from './headway.fixture.js';

const state = join(scratch, "it's a $folder");
const kubeconfig = join(state, 'kubeconfig');
const usersKubeconfig = write('own-kubeconfig', 'untouched');
const withProcesses = namespacesWork ? test.concurrent : test.skip;
let exported;

const kubectl = async (...args) => {
  const script = `${exported} exec kubectl --cache-dir=cache "$@"`;
  return (await start('sh', ['-c', script, 'sh', ...args]).ended).stdout;
};
let files = 0;
const fileOf = (...objects) =>
  write(`${++files}.yaml`, objects.map((object) => stringify(object)).join('---\n'));
const run = (file, as = kubeconfig) => headway(['run', file, '--kubeconfig', as]);

const jobSpec = (script, container = {}) => ({
  backoffLimit: 0,
  template: {
    spec: {
      restartPolicy: 'Never',
      containers: [{ name: 'main', image: 'none', command: ['sh', '-c', script], ...container }],
    },
  },
});
const job = (metadata, script, spec = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata,
  spec: { ...jobSpec(script), ...spec },
});
const jobSet = (metadata, script, spec = {}, container = {}) => ({
  apiVersion: 'jobset.x-k8s.io/v1alpha2',
  kind: 'JobSet',
  metadata,
  spec: {
    replicatedJobs: [{ name: 'w', template: { spec: jobSpec(script, container) } }],
    ...spec,
  },
});
const succeeds = async ({ ended }) => {
  const result = await ended;
  expect(result).toEqual({
    code: 0,
    stderr: '',
    stdout: expect.stringContaining('1 of 1 job succeeded'),
  });
  return result.stdout;
};

beforeAll(async () => {
  write("it's a $folder/bin/tool", 'mine');
  const up = headway(['up', '--detach', '--nodes=2', '--state-dir', state], {
    env: { KUBECONFIG: usersKubeconfig },
  });
  const { code, stdout, stderr } = await up.ended;
  expect({ code, stderr }).toEqual({ code: 0, stderr });
  exported = stdout;
});
afterAll(async () => {
  await headway(['down', '--state-dir', state]).ended;
  cleanUp();
});

describe('headway run, given a kubeconfig', () => {
  test.concurrent('reports a wait in the words of the operator, and goes on when it ends', async () => {
    const needy = jobSet(
      { name: 'needy' },
      'true',
      {},
      { envFrom: [{ secretRef: { name: 'late' } }] },
    );
    const running = run(fileOf(needy));
    await running.says(/waiting, says the jobset operator: .*secret "late" not found/);
    await kubectl('create', 'secret', 'generic', 'late');
    await succeeds(running);
  });

  test.concurrent('hears of a missing mount from the queue and training operators', async () => {
    const { template } = jobSpec('true', { name: 'pytorch' });
    template.spec.volumes = [{ name: 'data', configMap: { name: 'absent' } }];
    const kueue = (kind, spec) => ({
      apiVersion: 'kueue.x-k8s.io/v1beta2',
      kind,
      metadata: { name: 'mounts' },
      spec,
    });
    const labels = { 'kueue.x-k8s.io/queue-name': 'mounts' };
    const running = run(
      fileOf(
        kueue('ClusterQueue', { namespaceSelector: {} }),
        kueue('LocalQueue', { clusterQueue: 'mounts' }),
        job({ name: 'queued', labels }, 'true', { template }),
        {
          apiVersion: 'kubeflow.org/v1',
          kind: 'PyTorchJob',
          metadata: { name: 'torch' },
          spec: {
            pytorchReplicaSpecs: { Master: { replicas: 1, restartPolicy: 'Never', template } },
          },
        },
      ),
    );
    for (const name of ['queue', 'training']) {
      await running.says(new RegExp(`${name} operator: VolumeMountFailed: .*"absent" not found`));
    }
    await kubectl('create', 'configmap', 'absent');
    expect(await running.ended).toMatchObject({ code: 0 });
  });

  test.concurrent('sees the result of a job with a generated name and a TTL of 0, in a new namespace', async () => {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'fresh' } };
    const brief = jobSet({ generateName: 'brief-', namespace: 'fresh' }, 'true', {
      ttlSecondsAfterFinished: 0,
    });
    expect(await succeeds(run(fileOf(brief, namespace)))).toMatch(
      /JobSet brief-\w+: completed[^]*cleaned up/,
    );
  });

  test.concurrent('follows its own running job, replaces its finished one, and touches no other', async () => {
    const file = fileOf(job({ name: 'again' }, 'true', { suspend: true }));
    const first = run(file);
    await first.says('suspended until');
    first.child.kill('SIGINT');
    expect(await first.ended).toMatchObject({
      code: 130,
      stdout: expect.stringContaining('stay on the cluster'),
    });

    const changed = fileOf(job({ name: 'again' }, 'echo'));
    await expectRefusal(run(changed), /Job again: one of that name is still running/);
    const second = run(file);
    await second.says('following the one from an earlier run');
    await kubectl('patch', 'job', 'again', '-p', '{"spec":{"suspend":false}}');
    await succeeds(second);
    expect(await succeeds(run(changed))).toContain('replacing the one from an earlier run');

    await kubectl('annotate', 'job', 'again', 'headway.dev/run-');
    await expectRefusal(run(changed), /was not made by headway run/);
  });

  withProcesses('exits 1 for a failed job, and shows its log with no terminal escape', async () => {
    const script = String.raw`printf '\033]0;title\007\033[2Jplain \302\233text\n10%%\r100%%\n'; printf '\033[2Jbye' >/dev/termination-log; exit 3`;
    const { code, stdout } = await run(
      fileOf(jobSet({ name: 'failing' }, script), job({ name: 'fine' }, 'true')),
    ).ended;
    expect(stdout).toMatch(/failing-w-0-0-\w+ \| plain .*ext\n.* \| 100%\n/);
    expect(stdout).toContain('container main exited with code 3: bye');
    expect(stdout).toMatch(/JobSet failing: failed: FailedJobs[^]*1 of 2 jobs succeeded/);
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
    expect(code).toBe(1);
  });

  withProcesses('shows each run of a container that restarts, once', async () => {
    const script = 'echo x >>/memory/runs; n=$(wc -l </memory/runs); echo "run $n"; [ $n = 2 ]';
    const { spec } = jobSpec(script, {
      volumeMounts: [{ name: 'memory', mountPath: '/memory' }],
    }).template;
    const volumes = [{ name: 'memory', emptyDir: {} }];
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'twice' },
      spec: { ...spec, volumes, restartPolicy: 'OnFailure' },
    };
    const stdout = await succeeds(run(fileOf(pod)));
    expect({ stdout, lines: stdout.match(/\| .*/g) }).toEqual({
      stdout,
      lines: ['| run 1', '| run 2'],
    });
  });

  test.concurrent('exits 1 when a job is deleted under it', async () => {
    const running = run(fileOf(jobSet({ name: 'doomed' }, 'true', { suspend: true })));
    await running.says('suspended until');
    await kubectl('delete', 'jobset', 'doomed');
    expect(await running.ended).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('deleted before it was seen to finish'),
    });
  });

  test.concurrent.each([
    [
      'invalid',
      jobSet({ name: 'bad' }, 'true', {
        successPolicy: { operator: 'All', targetReplicatedJobs: ['nobody'] },
      }),
      /yaml:\d+: JobSet bad: .*spec.successPolicy.targetReplicatedJobs/,
    ],
    [
      'misspelt',
      jobSet({ name: 'bad' }, 'true', { suspended: true }),
      /unknown field "spec.suspended"/,
    ],
    [
      'mistyped',
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'bad' }, data: { size: 1 } },
      /ConfigMap bad: .*data.size/,
    ],
    [
      'unknown',
      { apiVersion: 'ray.io/v1', kind: 'RayFleet', metadata: { name: 'bad' } },
      /has no kind RayFleet in ray.io\/v1/,
    ],
  ])('starts no job when an object is %s', async (name, object, words) => {
    await expectRefusal(run(fileOf(job({ name }, 'true'), object)), words);
    expect(await kubectl('get', 'jobs', '-o=name')).not.toContain(name);
  });

  test.concurrent('names a missing permission', async () => {
    const config = parse(readFileSync(kubeconfig, 'utf8'));
    config.users[0].user = { token: await kubectl('create', 'token', 'default') };
    const powerless = write('powerless', stringify(config));
    await expectRefusal(
      run(fileOf(job({ name: 'denied' }, 'true')), powerless),
      /cannot create resource "jobs"/,
    );
  });
});

describe('headway up', () => {
  const log = () => readFileSync(join(state, 'logs/headway.log'), 'utf8');

  test('prints commands that point kubectl at the cluster', async () => {
    expect(await kubectl('get', 'nodes', '-o=name')).toBe('node/node-1\nnode/node-2\n');
  });

  test('installs CRDs that kubectl can explain', async () => {
    expect(await kubectl('explain', 'jobset.spec.failurePolicy.maxRestarts')).toContain(
      'How many counted restarts',
    );
  });

  test('refuses a folder that is in use', () =>
    expectRefusal(headway(['up', '--state-dir', state]), /already running/));

  test('restarts an operator that dies, and says so', async () => {
    const pid = () =>
      Number(readFileSync(join(state, '.headway-cluster/jobset-operator.pid'), 'utf8'));
    const before = pid();
    process.kill(before, 'SIGKILL');
    await eventually(() =>
      expect(log()).toMatch(/jobset operator ended with exit code 137[^]*running again/),
    );
    expect(pid()).not.toBe(before);
    await succeeds(run(fileOf(jobSet({ name: 'afterwards' }, 'true'))));
  });

  test("ends with headway down, which leaves the logs and the user's files", async () => {
    const family = descendantsOf(Number(/process (\d+)/.exec(log())[1]));
    expect(family.length).toBeGreaterThan(6);
    expect(await headway(['down', '--state-dir', state]).ended).toMatchObject({ code: 0 });
    expect(survivorsOf(family)).toEqual([]);
    expect(readdirSync(state).sort()).toEqual(['bin', 'logs']);
    expect(existsSync(join(state, 'bin/tool'))).toBe(true);
    expect(readFileSync(usersKubeconfig, 'utf8')).toBe('untouched');
  });
});
