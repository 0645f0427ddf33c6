import { expect, test } from '@jest/globals';
import { nextStep } from './next-steps.js';

const diagnosis = { command: (tool, verb, { kind, name }) => `${tool} ${verb} ${kind}/${name}` };
const JOB = { kind: 'JobSet', name: 'train' };
const WORKLOAD = { kind: 'Workload', name: 'w' };

test.each([
  ['NodeLost', JOB, [{ kind: 'Node', name: 'a' }], 'kubectl delete Node/a'],
  ['NodeLost', JOB, [], undefined],
  ['WorkloadFinished', JOB, [], undefined],
  ['WorkloadFinished', WORKLOAD, [], 'kubectl delete Workload/w'],
  ['PodGroupPending', JOB, [], 'kubectl describe JobSet/train'],
])('the command for %s of %j, behind %j, is %s', (reason, object, blockers, command) => {
  const step = nextStep(diagnosis, { reason, message: '', object, blockers });
  expect(step.command).toBe(command);
  expect(/kubectl .*/.exec(step.next)?.[0]).toBe(command);
});
