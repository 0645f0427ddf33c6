import { commands } from './commands.js';
import { drain, drainWithoutWebhooks } from './drain.js';
import { gang } from './gang.js';
import { largeCluster } from './large-cluster.js';
import { largeJob, largeRestart } from './large-job.js';
import { latency } from './latency.js';
import { otherPods, ownPods } from './memory.js';
import { plainPods } from './plain-pods.js';
import { podUpdates } from './pod-updates.js';
import type { Scenario } from './scenario.js';
import { scheduler, topologyScheduler } from './scheduler.js';
import { tenfold } from './tenfold.js';
import { placement, victims } from './topology.js';
import { wholeCluster } from './whole-cluster.js';

export const SCENARIOS: Record<string, Scenario> = {
  drain,
  'no-webhooks': drainWithoutWebhooks,
  'whole-cluster': wholeCluster,
  latency,
  gang,
  'large-job': largeJob,
  'large-restart': largeRestart,
  'pod-updates': podUpdates,
  'large-cluster': largeCluster,
  commands,
  'plain-pods': plainPods,
  scheduler,
  'scheduler-topology': topologyScheduler,
  victims,
  placement,
  'own-pods': ownPods,
  'other-pods': otherPods,
  tenfold,
};

/** The scenarios of `--quick`, each with its scale. */
export const QUICK: Record<string, number> = {
  drain: 0.5,
  'no-webhooks': 0.5,
  latency: 0.2,
  gang: 0.4,
  'pod-updates': 0.1,
  'large-cluster': 0.2,
  commands: 0.1,
};
