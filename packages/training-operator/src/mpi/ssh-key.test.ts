import { createPublicKey } from 'node:crypto';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { sshKeyPair } from './ssh-key.js';

test("the public key is the private key's, in the form of authorized_keys", () => {
  const isPair = fc.property(fc.string(), (seed) => {
    const { privateKey, publicKey } = sshKeyPair(seed);
    const { x, y } = createPublicKey(privateKey).export({ format: 'jwk' });
    const point = ['BA', x, y].map((part) => Buffer.from(part, 'base64url'));
    const head = Buffer.from('\0\0\0\x13ecdsa-sha2-nistp521\0\0\0\x08nistp521\0\0\0\x85', 'latin1');
    const blob = Buffer.concat([head, ...point]).toString('base64');
    expect(publicKey).toBe(`ecdsa-sha2-nistp521 ${blob}\n`);
  });
  fc.assert(isPair, { seed: 1, numRuns: 20 });
});

test('two seeds give two keys', () => {
  expect(sshKeyPair('a').publicKey).not.toBe(sshKeyPair('b').publicKey);
});
