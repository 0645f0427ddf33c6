import { expect, test } from '@jest/globals';
import { runTimeOf } from './simulated-pod.js';

test.each([
  [['sleep', '5'], [], 5000],
  [['/bin/sleep'], ['0.5'], 500],
  [[], ['sleep', '2m'], 120_000],
  [['bash', '-c'], ['sleep 10s\n'], 10_000],
  [['sleep', 'infinity'], [], Infinity],
  [['sh', '-c', 'sleep 1; exit 1'], [], undefined],
  [['sleep', '1.2.3'], [], undefined],
  [[], [], undefined],
])('%j %j sleeps for %s', (command, args, time) => {
  expect(runTimeOf({ command, args })).toBe(time);
});
