import { backlog } from './backlog.js';
import { drain } from './drain.js';
import { largeJob, largeRestart } from './large-job.js';
import { latency } from './latency.js';
import { otherPods, ownPods } from './memory.js';
import type { Scenario } from './scenario.js';
import { scheduler, topologyScheduler } from './scheduler.js';
import { settled } from './settled.js';
import { shared } from './shared.js';
import { tenfold } from './tenfold.js';
import { wholeCluster } from './whole-cluster.js';
import { placement, victims } from './topology.js';
import { plainPods } from './plain-pods.js';

export const SCENARIOS: Record<string, Scenario> = {
  drain,
  'whole-cluster': wholeCluster,
  latency,
  'large-job': largeJob,
  'large-restart': largeRestart,
  'plain-pods': plainPods,
  scheduler,
  'scheduler-topology': topologyScheduler,
  victims,
  placement,
  settled,
  'own-pods': ownPods,
  'other-pods': otherPods,
  tenfold,
  backlog,
  shared,
};
