import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import { specHash } from '../../cluster-spec/spec-hash.js';
import { clusterWith, settingsWith } from '../../cluster.fixture.js';
import { runningJob } from '../../rayjob/job.fixture.js';
import { decideCleanup } from '../lifecycle/redis-cleanup.js';
import { headPod, workerPod } from './ray-pod.js';

const clusterOf = (main, spec) =>
  clusterWith({ head: { main }, worker: { main }, rayVersion: '2.61.0', ...spec });
function worker(main, spec, fields) {
  const cluster = clusterOf(main, spec);
  return workerPod(cluster, settingsWith({ fields }), cluster.spec.workerGroupSpecs[0]).spec;
}
const head = (main, spec, fields) => headPod(clusterOf(main, spec), settingsWith({ fields })).spec;

function cleanup(main, spec) {
  const gcsFaultToleranceOptions = { redisAddress: 'r:1' };
  const cluster = clusterOf(main, { ...spec, gcsFaultToleranceOptions });
  const [job] = decideCleanup(viewOf(), cluster, [], settingsWith()).writes;
  return job.manifest.spec.template.spec.containers[0];
}

function createdBy(fixture, kind) {
  return fixture.decide().writes.find((one) => one.verb === 'create' && one.kind.kind === kind)
    .manifest;
}

function submitter(main, spec) {
  const fixture = runningJob();
  const containers = [{ name: 'submit', image: 'ray', ...main }];
  Object.assign(fixture.job.spec, {
    submissionMode: 'K8sJobMode',
    submitterPodTemplate: { spec: { restartPolicy: 'Never', containers } },
  });
  Object.assign(fixture.cluster.spec, spec);
  return createdBy(fixture, 'Job').spec.template.spec.containers[0];
}

const CONTAINERS = {
  head: (...given) => head(...given).containers[0],
  worker: (...given) => worker(...given).containers[0],
  'wait-gcs-ready': (...given) => worker(...given).initContainers[0],
  autoscaler: (autoscalerOptions, spec) =>
    head({}, { ...spec, enableInTreeAutoscaling: true, autoscalerOptions }).containers[1],
  'Redis cleanup': cleanup,
  submitter,
};

const homes = mkdtempSync(join(tmpdir(), 'auth-mode-'));
afterAll(() => rmSync(homes, { recursive: true }));
const homeWithToken = join(homes, 'ray');
mkdirSync(join(homeWithToken, '.ray'), { recursive: true });
writeFileSync(join(homeWithToken, '.ray/auth_token'), 't');

/** The mode that the container's first `ray` or `python` sees, if `envFrom` gives `sourced`. */
function modeIn({ command, args, env, envFrom }, sourced = {}, HOME = homes) {
  const report = 'printenv RAY_AUTH_MODE >&3 || echo unset >&3; kill -9 $$';
  const stubs = `ray() { ${report}; }; python() { ray; }; ulimit() { :; }; exec 3>&1;`;
  const { stdout } = spawnSync(command[0], [...command.slice(1), stubs + args[0]], {
    encoding: 'utf8',
    env: {
      PATH: process.env.PATH,
      HOME,
      ...(envFrom && sourced),
      ...Object.fromEntries(env.map(({ name, value = 'from a field' }) => [name, value])),
    },
  });
  return stdout.split('\n')[0];
}

const env = (name, value) => ({ env: [{ name, value }] });
const SOURCED = { envFrom: [{ secretRef: { name: 's' } }] };
const DISABLED = { authOptions: { mode: 'disabled' } };

describe.each(Object.entries(CONTAINERS))('the auth mode of the %s container', (_, containerOf) => {
  // prettier-ignore
  test.each([
    ['by default', {}, {}, {}, 'disabled'],
    ['with authOptions.mode disabled', {}, DISABLED, {}, 'disabled'],
    ['with a value of its own', env('RAY_AUTH_MODE', 'token'), {}, {}, 'token'],
    ['with a value by envFrom', SOURCED, {}, { RAY_AUTH_MODE: 'token' }, 'token'],
    ['with something else by envFrom', SOURCED, {}, { OTHER: 'x' }, 'disabled'],
    ['with a token of its own', env('RAY_AUTH_TOKEN', 't'), {}, {}, 'unset'],
    ['with a token by envFrom', SOURCED, {}, { RAY_AUTH_TOKEN_PATH: '/t' }, 'unset'],
    ["with Kubernetes' tokens", env('RAY_ENABLE_K8S_TOKEN_AUTH', 'true'), {}, {}, 'unset'],
    ['with a token and mode disabled', env('RAY_AUTH_TOKEN', 't'), DISABLED, {}, 'disabled'],
  ])('%s', (_, main, spec, sourced, mode) => {
    expect(modeIn(containerOf(main, spec), sourced)).toBe(mode);
  });

  test.each([
    ['a token mounted as a file', '/home/ray/.ray/auth_token', homeWithToken, {}, 'unset'],
    ['a token in a mounted folder', '/home/ray/.ray/', homeWithToken, {}, 'unset'],
    ['no token in that folder', '/home/ray/.ray', homes, {}, 'disabled'],
    ['a mounted token and mode disabled', '/home/ray/.ray', homeWithToken, DISABLED, 'disabled'],
  ])('with %s', (_, mountPath, home, spec, mode) => {
    const main = { volumeMounts: [{ name: 'token', mountPath }] };
    expect(modeIn(containerOf(main, spec), {}, home)).toBe(mode);
  });
});

test('a sidecar submitter has auth disabled', () => {
  const fixture = runningJob();
  fixture.job.spec.submissionMode = 'SidecarMode';
  fixture.enter('Initializing');
  fixture.remove(fixture.cluster, fixture.service, fixture.head);
  const { containers } = createdBy(fixture, 'RayCluster').spec.headGroupSpec.template.spec;
  expect(modeIn(containers[1])).toBe('disabled');
});

test("an administrator's default mode wins over disabled", () => {
  const fields = { defaultContainerEnvs: env('RAY_AUTH_MODE', 'token').env };
  expect(modeIn(CONTAINERS.head({}, {}, fields))).toBe('token');
});

test.each([
  ['OTHER_', 'disabled'],
  ['RAY_', undefined],
])('beside an envFrom with the prefix %s, env has the mode %s', (prefix, mode) => {
  const { env } = CONTAINERS.head({ envFrom: [{ prefix, secretRef: { name: 's' } }] });
  expect(env.find(({ name }) => name === 'RAY_AUTH_MODE')?.value).toBe(mode);
});

test("beside envFrom, a container's own shell script gets the default, and any other command stays", () => {
  const script = { command: ['sh', '-ec'], args: ['ray start --head'] };
  expect(modeIn(CONTAINERS.head({ ...SOURCED, ...script }))).toBe('disabled');
  const program = { command: ['python', '-c', 'run("ray start")'] };
  expect(CONTAINERS.head({ ...SOURCED, ...program })).toMatchObject(program);
});

test('the hash that running heads carry is still that of their spec', () => {
  expect(specHash(clusterWith().spec)).toBe('1feaf54e51dad4ea772b2b547e1d3f42');
});
