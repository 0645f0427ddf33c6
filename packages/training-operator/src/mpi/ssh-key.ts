import { createECDH, createHash, createPrivateKey } from 'node:crypto';

const KEY_TYPE = 'ecdsa-sha2-nistp521';
/** The size of one number on the curve. */
const COORDINATE_BYTES = 66;

/** SSH writes each field after its length. */
function sshField(value: string | Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(value.length);
  return Buffer.concat([length, Buffer.from(value)]);
}

/** An ECDSA P-521 key pair. A decision is pure, so the randomness comes in as `seed`. */
export function sshKeyPair(seed: string): { privateKey: string; publicKey: string } {
  // 512 bits are always below the order of the curve.
  const scalar = Buffer.concat([Buffer.alloc(2), createHash('sha512').update(seed).digest()]);
  const curve = createECDH('secp521r1');
  curve.setPrivateKey(scalar);
  const point = curve.getPublicKey();
  const key = {
    kty: 'EC',
    crv: 'P-521',
    d: scalar.toString('base64url'),
    x: point.subarray(1, 1 + COORDINATE_BYTES).toString('base64url'),
    y: point.subarray(1 + COORDINATE_BYTES).toString('base64url'),
  };
  const pem = createPrivateKey({ key, format: 'jwk' }).export({ type: 'sec1', format: 'pem' });
  const blob = Buffer.concat([KEY_TYPE, 'nistp521', point].map(sshField));
  return { privateKey: pem.toString(), publicKey: `${KEY_TYPE} ${blob.toString('base64')}\n` };
}
