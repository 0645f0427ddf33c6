import { expect, test } from '@jest/globals';
import { memoryOf } from './pods.js';

test.each([
  [{}, 1024 + 384],
  [{ executor: { memory: '8g' } }, 8192 + 819],
  [{ type: 'Python', executor: { memory: '8g' } }, 8192 + 3276],
  [{ executor: { memory: '512m', memoryOverhead: '1g' } }, 512 + 1024],
  [{ memoryOverheadFactor: '0.5', executor: { memory: '2g' } }, 2048 + 1024],
  [
    { sparkConf: { 'spark.memory.offHeap.enabled': 'true', 'spark.memory.offHeap.size': '2g' } },
    1408 + 2048,
  ],
  [{ type: 'Python', sparkConf: { 'spark.executor.pyspark.memory': '1g' } }, 1024 + 409 + 1024],
])('an executor of %j asks for %i MiB', (spec, expected) => {
  expect(memoryOf(spec, 'executor')).toBe(expected);
});
