import { expect, test } from '@jest/globals';
import { readOnlyDial, readOnlyTransport } from './read-only.js';

const REVIEWS = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
const isSent = (sending) =>
  sending.then(
    () => true,
    () => false,
  );
const send = async () => ({ status: 200 });

test.each([
  ['GET', '/api/v1/pods?watch=true', true],
  ['POST', REVIEWS, true],
  ['POST', '/apis/authentication.k8s.io/v1/tokenreviews', true],
  ['POST', '/api/v1/namespaces/a/events', false],
  ['POST', '/api/v1/namespaces/a/pods?dryRun=All', false],
  ['POST', `/api/v1/namespaces/a/services/head/proxy${REVIEWS}`, false],
  ['PATCH', '/apis/coordination.k8s.io/v1/namespaces/a/leases/b', false],
  ['DELETE', REVIEWS, false],
])('%s %s reaches the API server: %s', async (method, path, expected) => {
  expect(await isSent(readOnlyTransport({ send }).send({ method, path }))).toBe(expected);
});

test.each([
  ['GET', true],
  ['POST', false],
])('%s reaches a dashboard: %s', async (method, expected) => {
  expect(await isSent(readOnlyDial(send)('http://head', { method, path: REVIEWS }))).toBe(expected);
});
