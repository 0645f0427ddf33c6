import { describe } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { onBothClocks } from '../harness/both-clocks.js';
import { isLocal, upstreamCrds } from '../harness/index.js';
import { cron } from './cron.scenarios.js';
import { beforeRunning, whileRunning } from './job-failures.scenarios.js';
import { life } from './job-life.scenarios.js';
import { outages } from './job-outages.scenarios.js';
import { sidecar } from './job-sidecar.scenarios.js';
import { QUICK } from './job.fixture.js';
import { incremental } from './service-incremental.scenarios.js';
import { serviceLife } from './service-life.scenarios.js';
import { upgrades } from './service-upgrades.scenarios.js';

const WORLD = {
  operators: ['ray'],
  crds: (await upstreamCrds('ray')) ?? crds(['ray']),
  args: { ray: QUICK },
  followsSubmitters: false,
  // On by default from Kubernetes 1.35.
  flags: isLocal ? { 'kube-apiserver': ['--feature-gates=ContainerRestartRules=true'] } : undefined,
};

onBothClocks(WORLD, (world) => {
  describe('the life of a RayJob', () => life(world));
  describe('a sidecar submitter before the cluster is ready', () => sidecar(world));
  describe('trouble before the job runs', () => beforeRunning(world));
  describe('trouble while it runs', () => whileRunning(world));
  describe('a RayCronJob', () => cron(world));
  describe('the life of a RayService', () => serviceLife(world));
  describe('the upgrade of a RayService', () => upgrades(world));
  describe('the incremental upgrade of a RayService', () => incremental(world));
  describe('outages', () => outages(world));
});
