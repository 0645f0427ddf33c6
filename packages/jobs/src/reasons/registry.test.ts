import { expect, test } from '@jest/globals';
import { describeReason } from '@headway-k8s/core';
import { isStallReason, REASON_TABLES, WAIT_REASONS } from './registry.js';

test('no reason is declared twice', () => {
  expect(Object.values(REASON_TABLES).flatMap(Object.keys)).toEqual(Object.keys(WAIT_REASONS));
});

test.each([
  ['NameTaken', 'NameTaken'],
  ['FailedToCreateWorkerPod', 'FailedToCreate…'],
  ['FailedToStop', 'FailedToStop'],
])('%s is described as %s', (reason, name) => {
  expect(describeReason(WAIT_REASONS, reason)).toBe(WAIT_REASONS[name]);
  expect(WAIT_REASONS[name].meaning).toBeTruthy();
});

test.each(['Unheard', 'constructor'])('%s is not a reason', (reason) => {
  expect(describeReason(WAIT_REASONS, reason)).toBeUndefined();
});

test.each([
  ...['FailedCreatePod', 'FailedToCreateHeadPod', 'JobCreationFailed'].map((one) => [one, true]),
  ...['RestartBackoff', 'WaitingForQuota', 'Suspended', 'OperatorError', 'toString'].map((one) => [
    one,
    false,
  ]),
])('%s is a stall: %s', (reason, is) => expect(isStallReason(reason)).toBe(is));
