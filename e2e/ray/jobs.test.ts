import { afterAll, describe } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { startScriptedDashboard } from '@headway-k8s/testing';
import { isLocal, upstreamCrds, useWorld } from '../harness/index.js';
import { cron } from './cron.scenarios.js';
import { beforeRunning, whileRunning } from './job-failures.scenarios.js';
import { life } from './job-life.scenarios.js';
import { outages } from './job-outages.scenarios.js';
import { sidecar } from './job-sidecar.scenarios.js';
import { QUICK } from './job.fixture.js';

const dashboard = await startScriptedDashboard();
const world = useWorld({
  operators: ['ray'],
  crds: (await upstreamCrds('ray')) ?? crds(['ray']),
  args: { ray: [`--dashboard-url=${dashboard.url}`, ...QUICK] },
  // On by default from Kubernetes 1.35.
  flags: isLocal ? { 'kube-apiserver': ['--feature-gates=ContainerRestartRules=true'] } : undefined,
});
afterAll(() => dashboard.close());
const stage = { world, dashboard };

describe('the life of a RayJob', () => life(stage));
describe('a sidecar submitter before the cluster is ready', () => sidecar(stage));
describe('trouble before the job runs', () => beforeRunning(stage));
describe('trouble while it runs', () => whileRunning(stage));
describe('a RayCronJob', () => cron(stage));
describe('outages', () => outages(stage));
