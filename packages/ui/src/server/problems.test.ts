import { NoAnswer } from '@headway-k8s/core/internal';
import { ApiError, UserError } from '@headway-k8s/core/runtime';
import { expect, test } from '@jest/globals';
import { problemOf } from './problems.js';

const refusal = (code) => new ApiError(code, { message: 'no' });

test.each([
  [new UserError('the API server refuses: no', { cause: refusal(401) }), 'signedOut'],
  [refusal(403), 'forbidden'],
  [new UserError('cannot list nodes: forbidden'), 'forbidden'],
  [
    new UserError('cannot read pod/a/b: pods "a" is forbidden: User "u" cannot get it'),
    'forbidden',
  ],
  [new UserError('there is no Job "forbidden" in namespace forbidden'), 'notFound'],
  [new UserError('cannot reach the cluster: connect ECONNREFUSED'), 'disconnected'],
  [new UserError('cannot list any kind of job: the cluster: socket hang up'), 'disconnected'],
  [new NoAnswer('timed out'), 'disconnected'],
  [refusal(503), 'disconnected'],
  [new UserError('it has already succeeded'), 'refused'],
])('%s is %s', (error, kind) => expect(problemOf(error)).toEqual({ kind, message: error.message }));
