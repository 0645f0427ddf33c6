import { spawnSync } from 'node:child_process';
import { describe, expect, test } from '@jest/globals';
import { clusterWith, settingsWith } from '../../cluster.fixture.js';
import { headPod, workerPod } from './ray-pod.js';

const HOST = 'c-head-svc.ns.svc.cluster.local';
const head = (options = {}, flags = {}) => headPod(clusterWith(options), settingsWith({ flags }));
function worker(options = {}, flags = {}) {
  const cluster = clusterWith(options);
  return workerPod(cluster, settingsWith({ flags }), cluster.spec.workerGroupSpecs[0]);
}
const rayOf = (pod) => pod.spec.containers[0];
const envOf = ({ env }) =>
  Object.fromEntries(
    env.map(({ name, value, valueFrom }) => [
      name,
      valueFrom?.fieldRef?.fieldPath ?? valueFrom ?? value,
    ]),
  );
const limits = (amounts) => ({ main: { resources: { limits: amounts } } });

/** The words that a shell gives to `ray`. */
function argumentsOf(pod) {
  const script = `ray() { printf '%s\\0' "$@"; }; ulimit() { :; }; ${rayOf(pod).args[0]}`;
  const { stdout, status } = spawnSync('bash', ['-c', script], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH, SIZE: '7' },
  });
  expect(status).toBe(0);
  return stdout.split('\0').slice(0, -1);
}

describe('the ray start line', () => {
  test('of a plain head and worker', () => {
    const common = '--block  --dashboard-agent-listen-port=52365 ';
    expect(rayOf(head())).toMatchObject({
      command: ['/bin/bash', '-c', '--'],
      args: [
        `ulimit -n \${RAY_START_ULIMIT_OPEN_FILES:-65536}; ray start --head  ${common} --dashboard-host=0.0.0.0  --metrics-export-port=8080 `,
      ],
    });
    expect(envOf(rayOf(worker())).KUBERAY_GEN_RAY_START_CMD).toBe(
      `ray start  --address=${HOST}:6379  ${common} --metrics-export-port=8080 `,
    );
  });

  const usual = argumentsOf(worker());
  // prettier-ignore
  test.each([
    ['limits, rounded up', limits({ cpu: '1500m', memory: '1Gi' }), ['--memory=1073741824', '--num-cpus=2']],
    ['a CPU request, but not a memory request', { main: { resources: { requests: { cpu: 3, memory: '1Gi' } } } }, ['--num-cpus=3']],
    ['the first GPU that is not 0', limits({ 'amd.com/gpu': 0, 'nvidia.com/mig-2g.32gb': 4, 'z.com/gpu': 1 }), ['--num-gpus=4']],
    ['start params over limits', { ...limits({ cpu: 4 }), rayStartParams: { 'num-cpus': '0' } }, ['--num-cpus=0']],
    ['group resources over limits', { ...limits({ cpu: 4 }), resources: { CPU: '500m', GPU: '2', memory: '1k', b: '500m', a: '1' } }, ['--memory=1000', '--num-cpus=1', '--num-gpus=2', '--resources={"a":1,"b":0.5}']],
    ['one accelerator', limits({ 'google.com/tpu': 4, 'aws.amazon.com/neuroncore': 2 }), ['--resources={"neuron_cores":2}']],
    ['an accelerator beside other resources', { ...limits({ 'google.com/tpu': 4 }), rayStartParams: { resources: `'{"x": 1}'` } }, ['--resources={"TPU":4,"x":1}']],
    ['an accelerator that is listed already', { ...limits({ 'google.com/tpu': 4 }), resources: { TPU: '1' } }, ['--resources={"TPU":1}']],
    ['GPUs beside resources in shell quotes', { ...limits({ 'nvidia.com/gpu': 1 }), rayStartParams: { resources: '"{\\"x\\": 1}"' } }, ['--num-gpus=1', '--resources={"x": 1}']],
    ['labels in order', { labels: { zone: 'b', 'ray.io/market': 'spot' } }, ['--labels=ray.io/market=spot,zone=b']],
    ['switches', { rayStartParams: { on: 'TRUE', off: 'false', block: 'false', 'log-color': 'false' } }, ['--log-color=false', '--on']],
    ['values as shell text', { rayStartParams: { 'object-store-memory': '$SIZE' } }, ['--object-store-memory=7']],
  ])('takes %s', (_name, group, added) => {
    const words = argumentsOf(worker({ worker: group }));
    expect(words.filter((word) => !usual.includes(word))).toEqual(added);
    expect(words).toEqual(expect.arrayContaining(usual));
  });

  test.each(["it's", '$(echo x)', '`echo x`', 'a b\n"c" \\', "'; exit 3; '"])(
    'gives Ray the resource name %j intact',
    (name) => {
      const pod = worker({ worker: { resources: { [name]: '1' } } });
      expect(JSON.parse(argumentsOf(pod).at(-1).replace('--resources=', ''))).toEqual({
        [name]: 1,
      });
      expect(rayOf(pod).args[0]).not.toContain('$(');
    },
  );

  test("follows the container's own command", () => {
    const pod = head(
      { head: { main: { command: ['echo'], args: ['hello'] } } },
      { 'enable-login-shell': 'true' },
    );
    expect(rayOf(pod)).toMatchObject({
      command: ['/bin/bash', '-cl', '--'],
      args: [expect.stringMatching(/^ echo {2}hello {2}&& ulimit /)],
    });
  });

  test.each([
    [['ray start --mine'], {}],
    [['mine'], { 'ray.io/overwrite-container-cmd': 'True' }],
  ])(
    'is only in the environment beside the arguments %j and annotations %j',
    (args, annotations) => {
      const ray = rayOf(head({ head: { main: { args } }, metadata: { annotations } }));
      expect([ray.command, ray.args]).toEqual([undefined, args]);
      expect(envOf(ray).KUBERAY_GEN_RAY_START_CMD).toMatch(/^ray start --head/);
    },
  );
});

describe('the environment', () => {
  test("of a worker and its init container, which follow the head's port", () => {
    const pod = worker({ head: { rayStartParams: { port: '7000' } } });
    const found = { FQ_RAY_IP: HOST, RAY_IP: 'c-head-svc' };
    expect(envOf(rayOf(pod))).toEqual({
      ...found,
      RAY_CLUSTER_NAME: "metadata.labels['ray.io/cluster']",
      RAY_NODE_TYPE_NAME: "metadata.labels['ray.io/group']",
      RAY_CLUSTER_NAMESPACE: 'metadata.namespace',
      RAY_CLOUD_INSTANCE_ID: 'metadata.name',
      KUBERAY_GEN_RAY_START_CMD: expect.stringContaining(`${HOST}:7000`),
      RAY_PORT: '7000',
      RAY_ADDRESS: `${HOST}:7000`,
      RAY_USAGE_STATS_KUBERAY_IN_USE: '1',
      RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE: '1',
      RAY_AUTH_MODE: 'disabled',
    });
    expect(pod.spec.initContainers.map(envOf)).toEqual([{ ...found, RAY_AUTH_MODE: 'disabled' }]);
  });

  const redisPassword = { valueFrom: { secretKeyRef: { name: 's', key: 'k' } } };
  const annotations = { 'ray.io/ft-enabled': 'true', 'ray.io/external-storage-namespace': 'keys' };
  // prettier-ignore
  test.each([
    ['a head', head, {}, { RAY_ADDRESS: '127.0.0.1:6379', RAY_USAGE_STATS_EXTRA_TAGS: 'kuberay_version=v1.7.0;kuberay_crd=RayCluster' }],
    ["a job's head", head, { metadata: { labels: { 'ray.io/originated-from-crd': 'RayJob' } } }, { RAY_USAGE_STATS_EXTRA_TAGS: expect.stringMatching(/=RayJob$/) }],
    ['a head that sets its own', head, { head: { main: { env: [{ name: 'RAY_ADDRESS', value: 'auto' }] } } }, { RAY_ADDRESS: 'auto' }],
    ['a head with autoscaler v1', head, { enableInTreeAutoscaling: true, autoscalerOptions: { version: 'v1' } }, { RAY_enable_autoscaler_v2: 'false', KUBERAY_GEN_RAY_START_CMD: expect.stringContaining(' --no-monitor ') }],
    ['a head with Redis', head, { gcsFaultToleranceOptions: { redisAddress: 'r:1', redisUsername: { value: 'me' }, redisPassword } }, { RAY_REDIS_ADDRESS: 'r:1', REDIS_USERNAME: 'me', REDIS_PASSWORD: redisPassword.valueFrom, RAY_external_storage_namespace: 'cluster-uid', KUBERAY_GEN_RAY_START_CMD: expect.stringContaining('--redis-password=$REDIS_PASSWORD  --redis-username=$REDIS_USERNAME') }],
    ['a head with Redis by annotation', head, { metadata: { annotations }, head: { rayStartParams: { 'redis-password': 'pw' } } }, { REDIS_PASSWORD: 'pw', RAY_external_storage_namespace: 'keys' }],
    ['a worker with Redis', worker, { metadata: { annotations } }, { RAY_gcs_rpc_server_reconnect_timeout_s: '600' }],
  ])('of %s', (_name, build, options, expected) => {
    expect(envOf(rayOf(build(options)))).toMatchObject(expected);
  });
});

describe('probes', () => {
  const wget = (seconds, address) =>
    `wget --tries 1 -T ${seconds} -q -O- http://localhost:${address} | grep success`;
  const raylet = wget(2, '52365/api/local_raylet_healthz');
  const exec = (line) => ({ exec: { command: ['bash', '-c', line] } });
  // prettier-ignore
  test.each([
    ['a worker of no version', worker, {}, 2, exec(raylet)],
    ['a head before 2.53', head, { rayVersion: '2.9.0', head: { rayStartParams: { 'dashboard-port': '1' } } }, 5, exec(`${raylet} && ${wget(10, '1/api/gcs_healthz')}`)],
    ['a head from 2.53', head, { rayVersion: '2.53.0-py311', head: { rayStartParams: { 'dashboard-agent-listen-port': '9' } } }, 5, { httpGet: { path: '/api/healthz', port: 9 } }],
  ])('of %s', (_name, build, options, timeoutSeconds, check) => {
    const { readinessProbe, livenessProbe } = rayOf(build(options));
    const common = { ...check, timeoutSeconds, periodSeconds: 5, successThreshold: 1 };
    expect(readinessProbe).toEqual({ ...common, initialDelaySeconds: 10, failureThreshold: 10 });
    expect(livenessProbe).toEqual({ ...common, initialDelaySeconds: 30, failureThreshold: 120 });
  });

  test("give way to the template's, and to the operator's setting", () => {
    const readinessProbe = { tcpSocket: { port: 1 } };
    expect(rayOf(head({ head: { main: { readinessProbe } } }))).toMatchObject({
      readinessProbe,
      livenessProbe: {},
    });
    const pod = worker(
      {},
      { 'enable-probes-injection': 'false', 'enable-init-container-injection': 'False' },
    );
    expect([rayOf(pod).readinessProbe, rayOf(pod).livenessProbe, pod.spec.initContainers]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });
});

test.each([
  [
    { main: { resources: { requests: { memory: '1Gi' } } } },
    [{ name: 'shared-mem', emptyDir: { medium: 'Memory', sizeLimit: '1Gi' } }],
  ],
  [{ main: { volumeMounts: [{ name: 'mine', mountPath: '/dev/shm' }] } }, undefined],
  [{ rayStartParams: { 'plasma-directory': '/tmp' } }, undefined],
])('shared memory for %j', (group, volumes) => {
  expect(head({ head: group }).spec.volumes).toEqual(volumes);
});

test("a group's labels beat its template's, and neither moves a Pod to another cluster", () => {
  const metadata = {
    labels: { a: 'template', 'ray.io/cluster': 'other', 'app.kubernetes.io/name': 'mine' },
  };
  const { labels, generateName } = worker({
    worker: { groupName: 'Big', metadata, labels: { a: 'group', 'ray.io/node-type': 'head' } },
  }).metadata;
  expect(generateName).toBe('c-big-worker-');
  expect(labels).toMatchObject({
    a: 'group',
    'app.kubernetes.io/name': 'mine',
    'ray.io/cluster': 'c',
    'ray.io/node-type': 'worker',
    'ray.io/group': 'Big',
  });
});

test("a worker's init container ends once the head answers", () => {
  const stubs = `ray() { echo "$*" >&3; [ -n "$slept" ]; }; sleep() { slept=1; }; exec 3>&2;`;
  const { status, stderr } = spawnSync(
    'bash',
    ['-c', stubs + worker().spec.initContainers[0].args[0]],
    { encoding: 'utf8' },
  );
  expect([status, stderr]).toEqual([0, `health-check --address ${HOST}:6379\n`.repeat(2)]);
});

test("a head's variables and volumes are in KubeRay's order", () => {
  const pod = head({ enableInTreeAutoscaling: true });
  const namesOf = (items) => items.map(({ name }) => name);
  expect(namesOf(pod.spec.volumes)).toEqual(['shared-mem', 'ray-logs']);
  expect(namesOf(rayOf(pod).env).slice(-3)).toEqual([
    'RAY_USAGE_STATS_EXTRA_TAGS',
    'RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE',
    'RAY_AUTH_MODE',
  ]);
});
