import { expect, test } from '@jest/globals';
import { JOB_KINDS } from '@headway-k8s/jobs';
import { kindsOf } from './leaders.js';
import { OPERATOR_NAMES } from './operators.js';

test.each(JOB_KINDS.map(({ kind, operator }) => [kind.kind, operator, kind]))(
  'a %s has a controller in the queue, and in the operator that its description names: %s',
  (_name, operator, kind) => {
    const deciders = OPERATOR_NAMES.filter((name) => kindsOf(name).includes(kind));
    expect(deciders.sort()).toEqual(['queue', operator ?? []].flat().sort());
  },
);
