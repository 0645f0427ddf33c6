import type { PeerName } from '../../../e2e/peers/index.js';
import type { Arena } from '../arena/arena.js';
import { JobSetPlay } from './jobset.js';
import { MpiPlay } from './mpi.js';
import type { Play } from './play.js';
import { QueuePlay } from './queue.js';
import { RayServicePlay } from './ray-service.js';
import { RayPlay } from './ray.js';
import { TrainJobPlay } from './train-job.js';
import { TrainingPlay } from './training.js';

const PLAYS = {
  queue: QueuePlay,
  jobset: JobSetPlay,
  training: TrainingPlay,
  ray: RayPlay,
  trainer: TrainJobPlay,
  mpi: MpiPlay,
  'ray-service': RayServicePlay,
};

/** One of upstream's operators, or KubeRay's controller of RayServices, and ours in its place. */
export type OperatorName = keyof typeof PLAYS;

export const OPERATORS = Object.keys(PLAYS) as OperatorName[];

/** One for each of our programs. */
export const PROGRAMS = ['queue', 'jobset', 'training', 'ray'] as const;

export const peerOf = (operator: OperatorName): PeerName =>
  operator === 'ray-service' ? 'ray' : operator;

/** Kubernetes' controllers without which these jobs never finish. */
export const controllersFor = (operator: OperatorName): string[] =>
  operator === 'ray-service' ? ['endpointslice-controller'] : [];

export const playOf = (arena: Arena, operator: OperatorName, namespace?: string): Promise<Play> =>
  new PLAYS[operator](arena).begin(namespace);
