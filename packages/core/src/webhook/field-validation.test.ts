import { expect, test } from '@jest/globals';
import { failure, never, scriptedServer } from '../transport/scripted-server.fixture.js';
import { ClusterSchemas } from './cluster-schemas.js';
import { validateFields } from './field-validation.js';

const kind = { embedded: [{ path: ['spec', '*', 'pod'], apiVersion: 'batch/v1', name: 'Pod' }] };
const ref = (name) => ({ allOf: [{ $ref: `#/components/schemas/${name}` }] });
const documentWith = (more = {}) => {
  const Pod = { properties: { containers: { items: ref('Container') }, raw: ref('Raw') } };
  const Container = {
    properties: { name: {}, ports: { additionalProperties: ref('Port') }, ...more },
  };
  const schemas = { Pod, Container, Port: { properties: { number: {} } }, Raw: { type: 'object' } };
  return { json: { components: { schemas } } };
};
const objectOf = (pod) => pod && { spec: { main: [{ pod }] } };
const containing = (...containers) => ({ containers });
const unknown = (path) => `unknown field "spec.main[0].pod.${path}"`;

function setUp(answer = () => documentWith()) {
  const { environment, clock, requests } = scriptedServer(answer);
  const schemas = new ClusterSchemas(environment);
  const ask = (fieldValidation, pod, old?) => {
    const request = {
      object: objectOf(pod) ?? {},
      oldObject: objectOf(old),
      options: { fieldValidation },
    };
    return validateFields(kind, request, schemas);
  };
  return { ask, clock, requests };
}

const typo = { nmae: 'a' };

// prettier-ignore
test.each([
  ['known fields', { ...containing({ name: 'a', ports: { web: { number: 1 } } }), raw: { any: 1 } }, undefined, []],
  ['values of the wrong type', { containers: ['a', null, [[typo]]] }, undefined, []],
  ['a typo in a list and in a map', containing({}, { ...typo, ports: { web: { Number: 1 } } }), undefined, ['containers[1].nmae', 'containers[1].ports.web.Number']],
  ["a name of JavaScript's", { constructor: 1 }, undefined, ['constructor']],
  ['a stored typo', containing({ ...typo, name: 'b' }), containing(typo), []],
  ['a stored typo that moves', containing({}, typo), containing(typo), []],
  ['a stored typo that is made again', containing(typo, typo), containing(typo), ['containers[1].nmae']],
  ['another typo beside a stored one', containing({ ...typo, port: 1 }), containing(typo), ['containers[0].port']],
])('%s', async (_name, pod, old, paths) => {
  expect(await setUp().ask('Warn', pod, old)).toEqual({ warnings: paths.map(unknown) });
});

test('Strict refuses, no choice warns, and Ignore is silent', async () => {
  const { ask } = setUp();
  expect((await ask('Strict', typo)).refusal.status.message).toBe(
    `strict decoding error: ${unknown('nmae')}`,
  );
  expect(await ask(undefined, typo)).toEqual({ warnings: [unknown('nmae')] });
  expect(await ask('Ignore', typo)).toEqual({});
});

test('a schema is read when first needed, and again only before a field is called unknown', async () => {
  let more = {};
  const { ask, clock, requests } = setUp(() => documentWith(more));
  await Promise.all([ask('Ignore', typo), ask('Strict', undefined)]);
  expect(requests).toEqual([]);
  await Promise.all([ask('Strict', {}), ask('Strict', typo), ask('Strict', typo)]);
  await clock.advance(86_400_000);
  await ask('Strict', containing(typo), containing(typo));
  expect(requests.map(({ path }) => path)).toEqual(['/openapi/v3/apis/batch/v1']);

  more = { novel: {} };
  expect(await ask('Strict', containing({ novel: 1 }))).toEqual({ warnings: [] });
});

test.each([
  ['is forbidden', () => failure(403)],
  ['never comes', never],
  ['is something else', () => ({ json: {} })],
  ['lacks the type', () => ({ json: { components: { schemas: {} } } })],
])('a schema that %s refuses nothing, and is read again later', async (_name, fail) => {
  let answer = fail;
  const { ask, clock, requests } = setUp(() => answer());
  const verdicts = Promise.all([ask('Strict', typo), ask(undefined, typo)]);
  await clock.advance(5000);
  expect([await verdicts, requests.length]).toEqual([
    [
      { warnings: [expect.stringContaining('schema for batch/v1 cannot be read')] },
      { warnings: [] },
    ],
    1,
  ]);
  answer = documentWith;
  await clock.advance(6000);
  expect((await ask('Strict', typo)).refusal).toBeDefined();
});
