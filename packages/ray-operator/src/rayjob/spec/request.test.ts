import { expect, test } from '@jest/globals';
import { submitAction } from '../../dashboard/jobs.source.js';
import { submitterScript } from '../children/submitter-script.js';
import { requestOf } from './request.js';

const LONG = '9007199254740993';

const CASES = [
  [`seed: ${LONG}`, `{"seed":${LONG}}`],
  [`a: {b: [1, -${LONG}, "${LONG}"]}`, `{"a":{"b":[1,-${LONG},"${LONG}"]}}`],
  ['seed: 0x20000000000001', `{"seed":${LONG}}`],
  [
    `a: &a {k: &k ${LONG}}\nb: {<<: *a, m: *k}`,
    `{"a":{"k":${LONG}},"b":{"k":${LONG},"m":${LONG}}}`,
  ],
  ['seed: 18446744073709551615', '{"seed":18446744073709551615}'],
  [`seed: ${LONG}${LONG}`, `{"seed":${LONG}${LONG}}`],
];

test.each(CASES)('the dashboard is sent every digit of %j', async (runtimeEnvYAML, json) => {
  const bodies = [];
  const request = async ({ body }) => {
    bodies.push(body);
    return { status: 200, text: '{"job_id":"a","submission_id":"a"}' };
  };
  const job = requestOf({ entrypoint: 'true', runtimeEnvYAML });
  await submitAction({}, { base: '', id: 'a' }, job).run({ request });
  expect(bodies).toEqual([`{"entrypoint":"true","runtime_env":${json},"submission_id":"a"}`]);
});

test.each(CASES)('a submitter is given every digit of %j', (runtimeEnvYAML, json) => {
  const request = requestOf({ entrypoint: 'true', runtimeEnvYAML });
  expect(submitterScript({ dashboard: 'head:8265', id: 'a', request })).toContain(
    `--runtime-env-json '${json}'`,
  );
});
