// Troubles that a real kubelet and the local node must report alike.
import { ConfigMap, Pod, RuntimeClass, Secret } from '@headway-k8s/core';
import type { Container, Kind, PodSpec } from '@headway-k8s/core';
import type { PodScript } from '@headway-k8s/testing';
import { CONDITIONS, crashLoop, creating, down, failed, held } from './expected.js';
import { RAN, report, up } from './expected.js';
import type { Report } from './report.js';
import type { Site } from './site.js';

/** One play of a trouble. Its Pod, and whatever else it makes, all have this name. */
export interface Scene extends Pick<Site, 'images' | 'powerOff' | 'powerOn'> {
  readonly name: string;
  create(kind: Kind, fields?: object): Promise<void>;
  remove(kind: Kind): Promise<void>;
  until(isDone: (report: Report) => boolean): Promise<void>;
}

export interface Trouble {
  readonly name: string;
  /** It is bound to the Site's Node, and never restarts unless this says so. */
  pod(scene: Scene): PodSpec;
  /** Gives the local node the trouble that it cannot really have. A real kubelet ignores it. */
  readonly script?: PodScript;
  /** Before the Pod is made, and after. */
  before?(scene: Scene): Promise<void>;
  act?(scene: Scene): Promise<void>;
  /** When to look. The expected Events are waited for as well. */
  when(report: Report): boolean;
  /** Without `containers`, those are not compared. */
  readonly expected: Report;
  /** It powers the Node off, so nothing else may run there meanwhile. */
  readonly disruptsNode?: true;
  /** It leaves a pull under way, and by default a kubelet starts no other until that ends. */
  readonly blocksPulls?: true;
  /** It waits most of a minute for Kubernetes' own controllers. */
  readonly slow?: true;
}

/** The file says that the trap is set: until then, process 1 would ignore SIGTERM. */
const SERVE = 'trap "exit 143" TERM; touch /tmp/up; sleep 9999 & wait';
const UNTIL_UP = 'until [ -e /tmp/up ]; do sleep 1; done';
const ALLOCATE = 'dd if=/dev/zero of=/dev/null bs=100M count=1; sleep 9999';
const SMALL = { resources: { limits: { memory: '32Mi' } } };
const MISSPELT = { command: ['no-such-program'] };
const NOT_FOUND = 'exec: "no-such-program": executable file not found in $PATH';
const ON_FAILURE = { restartPolicy: 'OnFailure' };

const exec = (script: string) => ({ exec: { command: ['sh', '-c', script] } });
const probe = (script: string) => ({
  ...exec(script),
  periodSeconds: 1,
  timeoutSeconds: 120,
  failureThreshold: 1,
});
const FAILS_ONCE_UP = probe('test ! -e /tmp/up');

const container = ({ images }: Scene, script = SERVE, more: Partial<Container> = {}) => ({
  name: 'main',
  image: images.busybox,
  imagePullPolicy: 'IfNotPresent',
  command: ['sh', '-c', script],
  ...more,
});
const one =
  (script?: string, more?: Partial<Container>, spec?: Partial<PodSpec>) => (scene: Scene) => ({
    containers: [container(scene, script, more)],
    ...spec,
  });
const from = (image: (images: Site['images']) => string) => (scene: Scene) =>
  one(SERVE, { image: image(scene.images) })(scene);
const mounting = (scene: Scene, source: object, more?: Partial<Container>) => ({
  volumes: [{ name: 'data', ...source }],
  containers: [
    container(scene, SERVE, { volumeMounts: [{ name: 'data', mountPath: '/data' }], ...more }),
  ],
});

const hasStatus = ({ containers }: Report) => Boolean(containers?.length);
const isReady = ({ conditions }: Report) => conditions['Ready'] === 'True';
const hasEnded = ({ phase, conditions }: Report) =>
  ['Succeeded', 'Failed'].includes(phase) && conditions['PodReadyToStartContainers'] !== 'True';
const isIn =
  (state: string) =>
  ({ containers }: Report) =>
    containers?.[0]?.state.startsWith(state) ?? false;
const isLooping = (report: Report) =>
  isIn('waiting CrashLoopBackOff')(report) && report.containers?.[0]?.restarted === true;

async function deleteOnceReady(scene: Scene) {
  await scene.until(isReady);
  await scene.remove(Pod);
}

/** A kubelet that loses power forgets the Events that it has not sent. */
async function powerOffOnceReady(scene: Scene) {
  await scene.until((now) => isReady(now) && RAN.every((event) => now.events.includes(event)));
  await scene.powerOff();
}

async function reboot(scene: Scene) {
  await powerOffOnceReady(scene);
  await scene.powerOn();
}

export const SUCCESS: Trouble = {
  name: 'success',
  pod: one('true'),
  script: { runFor: '0s' },
  when: hasEnded,
  expected: report('Succeeded', CONDITIONS.completed, [down('terminated Completed 0')], RAN),
};

const BEFORE_THE_START: Trouble[] = [
  {
    name: 'out-of-cpu',
    pod: one(SERVE, { resources: { requests: { cpu: '10000' } } }),
    when: hasEnded,
    expected: {
      ...report('Failed', {}, [], ['Warning OutOfcpu']),
      reason: 'OutOfcpu, with a message',
    },
  },
  {
    name: 'missing-secret-volume',
    pod: (scene) => mounting(scene, { secret: { secretName: scene.name } }),
    when: hasStatus,
    expected: creating('Warning FailedMount'),
  },
  {
    name: 'unknown-runtime',
    before: (scene) => scene.create(RuntimeClass, { handler: 'absent' }),
    pod: (scene) => one(SERVE, {}, { runtimeClassName: scene.name })(scene),
    script: { sandboxError: 'no runtime for "absent" is configured' },
    when: hasStatus,
    expected: creating('Warning FailedCreatePodSandBox'),
  },
  {
    name: 'invalid-image-name',
    pod: from(() => 'Trainer:v2'),
    when: isIn('waiting InvalidImageName'),
    expected: held('InvalidImageName', 'Warning InspectFailed', 'Warning Failed'),
  },
  {
    name: 'missing-image',
    pod: from(({ missing }) => missing),
    script: { pullError: 'not found' },
    when: isIn('waiting ImagePullBackOff'),
    expected: held('ImagePullBackOff', 'Normal Pulling', 'Warning Failed', 'Normal BackOff'),
  },
  {
    name: 'missing-secret-env',
    pod: (scene) => one(SERVE, { envFrom: [{ secretRef: { name: scene.name } }] })(scene),
    when: isIn('waiting CreateContainerConfigError'),
    expected: held('CreateContainerConfigError', 'Normal Pulled', 'Warning Failed'),
  },
  {
    name: 'run-as-non-root',
    pod: one(SERVE, { securityContext: { runAsNonRoot: true } }),
    script: { imageUser: '0' },
    when: isIn('waiting CreateContainerConfigError'),
    expected: held('CreateContainerConfigError', 'Normal Pulled', 'Warning Failed'),
  },
  {
    name: 'start-error',
    pod: one('', MISSPELT),
    script: { startError: NOT_FOUND },
    when: hasEnded,
    expected: failed(
      'StartError 128, with a message',
      'Normal Pulled',
      'Normal Created',
      'Warning Failed',
    ),
  },
  {
    name: 'start-error-loop',
    pod: one('', MISSPELT, ON_FAILURE),
    script: { startError: NOT_FOUND },
    when: isLooping,
    expected: crashLoop(
      'StartError 128, with a message',
      'Normal Pulled',
      'Normal Created',
      'Warning Failed',
    ),
  },
  {
    name: 'init-container',
    pod: (scene) => ({
      initContainers: [container(scene, '', { name: 'init', command: ['sleep', '9999'] })],
      containers: [container(scene)],
      terminationGracePeriodSeconds: 1,
    }),
    when: ({ containers }) => containers?.[0]?.started === true,
    expected: report(
      'Pending',
      CONDITIONS.initializing,
      [up({ ready: false }), down('waiting PodInitializing')],
      RAN,
    ),
  },
];

const WHILE_RUNNING: Trouble[] = [
  {
    name: 'crash-loop',
    pod: one('exit 3', {}, ON_FAILURE),
    script: { runFor: '0s', exitCode: 3 },
    when: isLooping,
    expected: crashLoop('Error 3', ...RAN),
  },
  {
    name: 'oom',
    pod: one(ALLOCATE, SMALL),
    script: { oomAfter: '0s' },
    when: hasEnded,
    expected: failed('OOMKilled 137', ...RAN),
  },
  {
    name: 'oom-loop',
    pod: one(ALLOCATE, SMALL, ON_FAILURE),
    script: { oomAfter: '0s' },
    when: isLooping,
    expected: crashLoop('OOMKilled 137', ...RAN),
  },
  {
    name: 'readiness',
    pod: one(SERVE, { readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 } }),
    script: { failing: 'readinessProbe' },
    when: ({ containers }) => containers?.[0]?.started === true,
    expected: report(
      'Running',
      CONDITIONS.unready,
      [up({ ready: false })],
      [...RAN, 'Warning Unhealthy'],
    ),
  },
  {
    name: 'liveness',
    pod: one(SERVE, { livenessProbe: FAILS_ONCE_UP }),
    script: { failing: 'livenessProbe' },
    when: hasEnded,
    expected: failed('Error 143', ...RAN, 'Warning Unhealthy', 'Normal Killing'),
  },
  {
    name: 'post-start-hook',
    pod: one(SERVE, { lifecycle: { postStart: exec(`${UNTIL_UP}; exit 1`) } }),
    script: { failing: 'postStart' },
    when: hasEnded,
    expected: failed('Error 143', ...RAN, 'Warning FailedPostStartHook', 'Normal Killing'),
  },
  {
    name: 'eviction',
    pod: one('dd if=/dev/zero of=/tmp/big bs=1M count=8; exec sleep 9999', {
      resources: { limits: { 'ephemeral-storage': '5Mi' } },
    }),
    script: { evictAfter: '0s' },
    when: hasEnded,
    // A kubelet may or may not read the container's exit before it removes it.
    expected: {
      ...report('Failed', CONDITIONS.failed, undefined, [
        ...RAN,
        'Warning Evicted',
        'Normal Killing',
      ]),
      reason: 'Evicted, with a message',
    },
  },
  {
    name: 'deletion',
    pod: one(
      SERVE,
      { lifecycle: { postStart: exec(UNTIL_UP) } },
      { terminationGracePeriodSeconds: 300 },
    ),
    act: deleteOnceReady,
    when: hasEnded,
    expected: failed('Error 143', ...RAN, 'Normal Killing'),
  },
  {
    name: 'deletion-ignored-by-process-1',
    pod: one('', { command: ['sleep', '9999'] }, { terminationGracePeriodSeconds: 1 }),
    script: { process1: true, stopAfter: '3s' },
    act: deleteOnceReady,
    when: hasEnded,
    expected: failed('Error 137', ...RAN, 'Normal Killing'),
  },
];

const SLOW_PULLS: Trouble[] = [
  {
    name: 'slow-pull',
    pod: from(({ slow }) => slow),
    when: hasStatus,
    expected: creating('Normal Pulling'),
  },
  {
    name: 'slow-pull-after-late-secret',
    pod: (scene) =>
      mounting(scene, { secret: { secretName: scene.name } }, { image: scene.images.slow }),
    async act(scene) {
      await scene.until(({ events }) => events.includes('Warning FailedMount'));
      await scene.create(Secret);
    },
    when: hasStatus,
    expected: creating('Warning FailedMount', 'Normal Pulling'),
  },
  {
    name: 'slow-pull-of-sidecar',
    pod: (scene) => ({
      initContainers: [
        container(scene, SERVE, {
          name: 'side',
          image: scene.images.slow,
          restartPolicy: 'Always',
        }),
      ],
      containers: [container(scene)],
    }),
    when: hasStatus,
    expected: report(
      'Pending',
      CONDITIONS.noSandboxForInit,
      [down('waiting PodInitializing'), down('waiting PodInitializing')],
      ['Normal Pulling'],
    ),
  },
];

const LOST = 'terminated Unknown 255';
const OUTAGES: Trouble[] = [
  {
    name: 'power-off',
    slow: true,
    pod: one(),
    act: powerOffOnceReady,
    when: (now) => !isReady(now),
    expected: report('Running', { ...CONDITIONS.ready, Ready: 'False' }, [up()], RAN),
  },
  {
    name: 'reboot',
    pod: one(),
    act: reboot,
    when: hasEnded,
    expected: failed('Unknown 255', ...RAN),
  },
  {
    name: 'reboot-and-restart',
    pod: one(SERVE, {}, ON_FAILURE),
    act: reboot,
    when: (now) => isReady(now) && now.containers?.[0]?.restarted === true,
    expected: report(
      'Running',
      CONDITIONS.ready,
      [up({ lastState: LOST, restarted: true })],
      [...RAN, 'Normal SandboxChanged'],
    ),
  },
  {
    name: 'reboot-without-volume',
    before: (scene) => scene.create(ConfigMap),
    pod: (scene) => ({ ...mounting(scene, { configMap: { name: scene.name } }), ...ON_FAILURE }),
    async act(scene) {
      await powerOffOnceReady(scene);
      await scene.remove(ConfigMap);
      await scene.powerOn();
    },
    when: isIn('terminated'),
    expected: report(
      'Running',
      CONDITIONS.noSandbox,
      [down(LOST)],
      [...RAN, 'Warning FailedMount'],
    ),
  },
];

/** In an order in which one Node can play them all. */
export const TROUBLES: readonly Trouble[] = [
  SUCCESS,
  ...BEFORE_THE_START,
  ...WHILE_RUNNING,
  ...SLOW_PULLS.map((trouble): Trouble => ({
    ...trouble,
    script: { pullFor: 'forever' },
    blocksPulls: true,
  })),
  ...OUTAGES.map((trouble): Trouble => ({ ...trouble, disruptsNode: true })),
];
