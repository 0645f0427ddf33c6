import { expect, test } from '@jest/globals';
import { parseQuantity } from './quantity.js';
import { readableQuantity } from './readable-quantity.js';

test.each([
  ['memory', '5903275600Ki', '5.498Ti'],
  ['memory', '1536Mi', '1536Mi'],
  ['memory', '64G', '59.6Gi'],
  ['memory', '0', '0'],
  ['ephemeral-storage', '123456789', '117.7Mi'],
  ['cpu', '300500m', '300.5'],
  ['cpu', '500m', '500m'],
  ['nvidia.com/gpu', '2k', '2000'],
])('%s of %s reads as %s', (resource, quantity, readable) => {
  expect(readableQuantity(resource, parseQuantity(quantity))).toBe(readable);
});
