import { expect, test } from '@jest/globals';
import { curveCertificate, z85 } from './curve-certificate.js';

test("Z85 gives the example in ZeroMQ's specification", () => {
  expect(z85(Buffer.from('864FD26FB559F75B', 'hex'))).toBe('HelloWorld');
});

test('the keys of a certificate come from its seed, and not from its name', () => {
  const keysOf = (name, seed) => curveCertificate(name, seed).match(/(?<=-key = ").{40}(?=")/g);
  expect(keysOf('a', 'seed')).toEqual(keysOf('b', 'seed'));
  expect(new Set([...keysOf('a', 'seed'), ...keysOf('a', 'other')]).size).toBe(4);
});
