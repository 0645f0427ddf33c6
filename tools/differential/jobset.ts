import assert from 'node:assert/strict';
import { REFUSED, STORIES, type Story } from '../conformance/jobset/samples.js';
import { jobSetSuite, perform } from '../conformance/jobset/suite.js';
import { mapValues } from '../conformance/queue/objects.js';
import { patiently } from '../conformance/ray/submit.js';
import { create, kindsOf, runUntilTold, type Script, type Suite } from './suite.js';

const [JobSet] = kindsOf('jobset.x-k8s.io/v1alpha2', 'JobSet');

const tell = ({ acts, ends }: Story): Script =>
  async function* (stage, [written]) {
    const { world, namespace } = stage;
    for (const { template } of written.spec.replicatedJobs) runUntilTold(template.spec.template);
    const [{ metadata, spec }] = await create(stage, [written]);
    for (const [index, act] of acts.entries()) {
      await perform(world, namespace, { ...act, succeed: [], fail: undefined });
      if (index === 0) yield 'started';
      await perform(world, namespace, act);
    }
    await patiently(async () => {
      const stored = await world.client.get(JobSet, metadata);
      if (spec.ttlSecondsAfterFinished !== undefined) assert(!stored, 'it outlives its TTL');
      else if (ends !== 'running') assert(stored.status.terminalState, 'it has not ended');
    });
    yield 'ended';
  };

export const jobset: Suite = {
  ...jobSetSuite,
  peer: { configuration: { featureGates: { RestartJob: true } } },
  kinds: [JobSet],
  scripts: mapValues(STORIES, tell),
  notCompared: mapValues(REFUSED, (feature) => `${feature} is not supported`),
};
