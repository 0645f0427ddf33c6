// The jobs that a run submits.
import { SCRIPT, type Script } from '../cluster/script.js';
import type { Dice } from '../dice.js';
import type { Draft, Spec, Stored, Strings, Template } from '../model/objects.js';
import { NAMESPACE } from '../world.js';

export const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';
/** A field that no operator has heard of. */
export const UNKNOWN = 'futureField';

export const KINDS_OF = {
  queue: ['Job'],
  jobset: ['JobSet'],
  training: ['PyTorchJob', 'TFJob', 'MPIJob', 'TrainJob'],
  ray: ['RayJob', 'RayJob', 'RayCluster'],
} as const;
export type SubmittedKind = (typeof KINDS_OF)[keyof typeof KINDS_OF][number];

const isSubmitted = ({ metadata }: Stored) =>
  metadata.annotations?.[SCRIPT] !== undefined && !metadata.ownerReferences;

/** Whether the object is a job that a user submitted, and not a child of one. */
export const isJob = (object: Stored) => object.kind in SPECS && isSubmitted(object);

/** Whether the object is a Pod that is queued by its gate, alone or in a group. */
export const isQueuedPod = (object: Stored) =>
  object.kind === 'Pod' &&
  isSubmitted(object) &&
  object.metadata.labels?.['kueue.x-k8s.io/managed'] === 'true';

const ELASTIC = 'kueue.x-k8s.io/elastic-job';

export const isElastic = ({ metadata }: Stored) => metadata.annotations?.[ELASTIC] === 'true';

export function template(name: string, restartPolicy?: string): Template {
  const container = { name, image: 'trainer', resources: { requests: { cpu: '1' } }, [UNKNOWN]: 0 };
  return { spec: { restartPolicy, terminationGracePeriodSeconds: 5, containers: [container] } };
}

function jobSpec(dice: Dice): Spec {
  const pods = dice.between(1, 2);
  return {
    parallelism: pods,
    completions: pods,
    backoffLimit: dice.between(0, 1),
    template: template('main', 'Never'),
  };
}

function clusterSpec(dice: Dice): Spec {
  const workers = {
    groupName: 'workers',
    replicas: dice.between(0, 2),
    minReplicas: 0,
    maxReplicas: 4,
    rayStartParams: {},
    template: template('ray'),
  };
  return {
    headGroupSpec: { rayStartParams: {}, template: template('ray') },
    workerGroupSpecs: [workers],
  };
}

const maybe = <Value>(dice: Dice, probability: number, value: Value) =>
  dice.chance(probability) ? value : undefined;
const ttl = (dice: Dice) => maybe(dice, 0.4, dice.between(0, 40));

function trainingSpec(dice: Dice, field: string, container: string, lead: string): Spec {
  const restartPolicy = dice.pick(['Never', 'ExitCode']);
  const group = (replicas: number) => ({ replicas, restartPolicy, template: template(container) });
  return {
    [field]: { [lead]: group(1), Worker: group(dice.between(1, 2)) },
    runPolicy: {
      ttlSecondsAfterFinished: ttl(dice),
      backoffLimit: 3,
      cleanPodPolicy: dice.pick([undefined, 'Running', 'All']),
      activeDeadlineSeconds: maybe(dice, 0.15, dice.between(10, 60)),
    },
  };
}

function mpiSpec(dice: Dice): Spec {
  const group = (replicas: number) => ({
    replicas,
    restartPolicy: dice.pick(['Never', 'OnFailure']),
    template: template('mpi'),
  });
  return {
    launcherCreationPolicy: dice.pick(['AtStartup', 'WaitForWorkersReady']),
    mpiReplicaSpecs: { Launcher: group(1), Worker: group(dice.between(1, 2)) },
    runPolicy: {
      backoffLimit: dice.between(0, 3),
      cleanPodPolicy: dice.pick([undefined, 'Running', 'All']),
      activeDeadlineSeconds: maybe(dice, 0.15, dice.between(10, 60)),
    },
  };
}

const trainingRuntime = (name: string, maxRestarts: number): Draft => {
  const metadata = { labels: { 'trainer.kubeflow.org/trainjob-ancestor-step': 'trainer' } };
  const job = { metadata, spec: { backoffLimit: 0, template: template('node', 'Never') } };
  const jobSet = {
    failurePolicy: { maxRestarts },
    replicatedJobs: [{ name: 'node', template: job }],
  };
  return { metadata: { name }, spec: { mlPolicy: { torch: {} }, template: { spec: jobSet } } };
};

export const TRAINING_RUNTIMES = [trainingRuntime('torch', 1), trainingRuntime('for-ever', 1000)];

const SPECS: Record<SubmittedKind, (dice: Dice, isQueued: boolean) => Spec> = {
  Job: jobSpec,
  JobSet: (dice) => ({
    ttlSecondsAfterFinished: ttl(dice),
    failurePolicy: maybe(dice, 0.6, {
      maxRestarts: 2,
      restartStrategy: dice.pick(['Recreate', 'BlockingRecreate']),
    }),
    startupPolicy: maybe(dice, 0.2, { startupPolicyOrder: 'InOrder' }),
    replicatedJobs: ['lead', 'rest']
      .slice(0, dice.between(1, 2))
      .map((name) => ({ name, template: { spec: jobSpec(dice) } })),
  }),
  PyTorchJob: (dice) => trainingSpec(dice, 'pytorchReplicaSpecs', 'pytorch', 'Master'),
  TFJob: (dice) => trainingSpec(dice, 'tfReplicaSpecs', 'tensorflow', 'Chief'),
  MPIJob: mpiSpec,
  TrainJob: (dice) => ({
    runtimeRef: { name: 'torch' },
    trainer: { numNodes: dice.between(1, 3) },
    activeDeadlineSeconds: maybe(dice, 0.15, dice.between(10, 60)),
  }),
  RayCluster: clusterSpec,
  RayJob(dice, isQueued) {
    const shutsDown = isQueued || dice.chance(0.7);
    return {
      entrypoint: 'python train.py',
      submissionMode: dice.pick(['K8sJobMode', 'HTTPMode', 'SidecarMode']),
      shutdownAfterJobFinishes: shutsDown,
      ttlSecondsAfterFinished: shutsDown && !isQueued ? ttl(dice) : undefined,
      backoffLimit: dice.between(0, 1),
      rayClusterSpec: clusterSpec(dice),
    };
  },
};

/** Lifts every limit on restarts, which are then either of whole Pods or of their containers. */
function restartingForEver(dice: Dice, spec: Spec): Spec {
  const isInPlace = dice.chance(0.4);
  const lift = (key: string, value: unknown) => {
    if (key === 'backoffLimit' || key === 'maxRestarts') return 1000;
    if (key === 'runtimeRef') return { name: 'for-ever' };
    return key === 'restartPolicy' && isInPlace ? 'OnFailure' : value;
  };
  return JSON.parse(JSON.stringify(spec, lift)) as Spec;
}

function stallAnnotations(dice: Dice, { flaw, pullMs, sidecar }: Script): Strings {
  const isOdd = flaw ?? pullMs ?? sidecar;
  if (!dice.chance(isOdd ? 0.8 : 0.2) && flaw !== 'hangs' && flaw !== 'always fails') return {};
  // Only an action ends a restart loop, so a run settles only if the loop is found.
  const actions = ['Fail', 'Suspend', 'Retry', ...(flaw === 'always fails' ? [] : ['Report'])];
  return {
    'headway.dev/stall-action': dice.pick(actions) ?? '',
    'headway.dev/stall-timeout': `${dice.between(10, 40)}s`,
    ...(flaw === 'hangs' && { 'headway.dev/progress-timeout': '60s' }),
  };
}

export const queueLabels = (dice: Dice) => ({
  [QUEUE_LABEL]: dice.chance(0.05) ? 'absent' : dice.pick(['a', 'b']),
  'kueue.x-k8s.io/priority-class': dice.pick(['low', 'high']),
});

export function makeJob(dice: Dice, kind: SubmittedKind, name: string): Draft {
  const isQueued = kind === 'Job' || dice.chance(0.65);
  const drawn = { ...SPECS[kind](dice, isQueued), [UNKNOWN]: 0 } as Spec;
  const hasSubmitter = kind === 'RayJob' && drawn['submissionMode'] !== 'HTTPMode';
  const flaws = [
    'image' as const,
    'image on one Node' as const,
    'never ready' as const,
    ...(kind.startsWith('Ray') ? [] : ['always fails' as const]),
    ...(hasSubmitter || !kind.startsWith('Ray') ? ['hangs' as const] : []),
    ...(hasSubmitter ? (['submitter dies', 'submitter dies'] as const) : []),
  ];
  const script = {
    runMs: dice.between(2000, 30_000),
    failOdds: dice.pick([0, 0, 0.3]),
    flaw: maybe(dice, 0.35, dice.pick(flaws)),
    pullMs: maybe(dice, 0.08, dice.between(15_000, 45_000)),
    sidecar: maybe(dice, 0.15, dice.pick(['ends with the others', 'runs on', 'crashes'] as const)),
  };
  const spec = script.flaw === 'always fails' ? restartingForEver(dice, drawn) : drawn;
  const labels = queueLabels(dice);
  const scales = isQueued && (kind === 'Job' || kind === 'RayCluster') && dice.chance(0.5);
  if (scales && kind === 'Job') spec.completions = 6;
  const annotations = {
    [SCRIPT]: JSON.stringify(script),
    ...stallAnnotations(dice, script),
    ...(scales && { [ELASTIC]: 'true' }),
  };
  return {
    ...(kind === 'MPIJob' && { apiVersion: 'kubeflow.org/v2beta1' }),
    metadata: { name, namespace: NAMESPACE, labels: isQueued ? labels : undefined, annotations },
    spec,
  };
}
