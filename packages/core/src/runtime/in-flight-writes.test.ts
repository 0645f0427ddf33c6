import { expect, test } from '@jest/globals';
import { ConfigMap, patch } from '../index.js';
import { ApiError } from '../transport/api-error.js';
import { InFlightWrites } from './in-flight-writes.js';

test.each([
  [403, 0],
  [429, 1],
])('a change of unknown outcome whose repeat gets a %i leaves %i in doubt', (code, left) => {
  const target = { metadata: { namespace: 'a', name: 'b', resourceVersion: '1' } };
  const inFlightWrites = new InFlightWrites({
    holding: () => [{ get: () => ({ value: target }) }],
  });
  const read = () => inFlightWrites.read({ wake: () => undefined }, () => true);
  const send = (result) => {
    const write = patch(ConfigMap, target, (draft) => (draft.data = { key: 'value' }));
    inFlightWrites.begin([write]);
    inFlightWrites.end([write], [{ write, result }]);
  };
  expect(read()).toEqual([]);
  send({ outcome: 'unknown' });
  expect(read()).toHaveLength(1);
  send({ outcome: 'refused', error: new ApiError(code, {}) });
  expect(read()).toHaveLength(left);
});
