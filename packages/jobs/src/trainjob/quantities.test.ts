import { expect, test } from '@jest/globals';
import { respellQuantities } from './quantities.js';

const asking = (memory) => ({ spec: { trainer: { resourcesPerNode: { limits: { memory } } } } });

test.each([
  [8, undefined, '8'],
  [0.5, undefined, '500m'],
  ['1024Mi', undefined, '1Gi'],
  ['1.5Gi', undefined, '1536Mi'],
  ['2000M', undefined, '2G'],
  ['much', undefined, 'much'],
  [8, '8', '8'],
  ['8', 8, 8],
  [9, '8', 9],
])('%j, where %j is stored, is spelt %j', (written, stored, spelt) => {
  const job = asking(written);
  respellQuantities(job, stored && asking(stored));
  expect(job).toEqual(asking(spelt));
});
