import { commands } from './commands.js';
import { drain } from './drain.js';
import { gang } from './gang.js';
import { largeCluster } from './large-cluster.js';
import { largeJob, largeRestart } from './large-job.js';
import { latency } from './latency.js';
import { longDrain, withoutWebhooks } from './long-drain.js';
import { otherPods, ownPods } from './memory.js';
import { plainPods } from './plain-pods.js';
import { podUpdates } from './pod-updates.js';
import type { Scenario } from './scenario.js';
import { scheduler, topologyScheduler } from './scheduler.js';
import { placement, victims } from './topology.js';
import { wholeCluster } from './whole-cluster.js';

export const SCENARIOS: Record<string, Scenario> = {
  drain,
  'long-drain': longDrain,
  'no-webhooks': withoutWebhooks,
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
};

/** The scenarios of `--quick`, each with its scale. */
export const QUICK: Record<string, number> = {
  drain: 0.5,
  'no-webhooks': 0.3,
  latency: 0.2,
  gang: 0.4,
  'pod-updates': 0.1,
  'large-cluster': 0.2,
  commands: 0.1,
};
