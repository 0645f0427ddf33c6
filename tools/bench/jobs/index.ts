import type { ShippedName } from '../../../e2e/harness/operator-under-test.js';
import type { Arena } from '../arena/arena.js';
import { JobSetPlay } from './jobset.js';
import type { Play } from './play.js';
import { QueuePlay } from './queue.js';
import { RayPlay } from './ray.js';
import { TrainingPlay } from './training.js';

const PLAYS = { queue: QueuePlay, jobset: JobSetPlay, training: TrainingPlay, ray: RayPlay };

export const OPERATORS = Object.keys(PLAYS) as ShippedName[];

export const playOf = (arena: Arena, operator: ShippedName): Promise<Play> =>
  new PLAYS[operator](arena).begin();
