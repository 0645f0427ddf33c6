import { describe, expect, test } from '@jest/globals';
import { objectOf } from '../jobs.fixture.js';
import { decide, pod, podWrites, started, stored } from './decisions.fixture.js';

describe.each([
  ['PyTorchJob', { Master: 1 }],
  ['TFJob', {}],
  ['MPIJob', { Launcher: 1 }],
  ['XGBoostJob', { Master: 1 }],
  ['JAXJob', {}],
  ['PaddleJob', {}],
  ['MXJob', { Scheduler: 1 }, { jobMode: 'MXTrain' }],
])('an evicted worker of a %s', (kind, others, spec = {}) => {
  test.each([
    ['OnFailure', 'Restarting', true],
    ['Always', 'Restarting', true],
    ['ExitCode', 'Restarting', true],
    ['Never', 'Failed', false],
  ])('under %s leaves the job %s', (restartPolicy, state, isReplaced) => {
    const object = started(objectOf(kind, { ...others, Worker: { restartPolicy } }, spec));
    const pods = [pod(object, 'worker-0', { status: { phase: 'Failed', reason: 'Evicted' } })];
    const first = decide(object, pods);
    const writes = podWrites(decide(stored(object, first), pods));
    expect([first.state.type, writes.includes('delete j-worker-0')]).toEqual([state, isReplaced]);
  });
});
