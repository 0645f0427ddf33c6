// The ZeroMQ CURVE certificate with which the brokers of one Flux instance know each other.
import { createHash, createPrivateKey } from 'node:crypto';

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';

/** What comes before the 32 bytes of an X25519 key in PKCS #8. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b656e04220420', 'hex');

/** Five characters for each four bytes. */
export function z85(bytes: Buffer): string {
  let text = '';
  for (let at = 0; at < bytes.length; at += 4) {
    const value = bytes.readUInt32BE(at);
    for (let power = 4; power >= 0; power--) text += Z85.charAt((value / 85 ** power) % 85);
  }
  return text;
}

export function curveCertificate(name: string, seed: string): string {
  const secret = createHash('sha256').update(seed).digest();
  const key = Buffer.concat([PKCS8_PREFIX, secret]);
  const { x = '' } = createPrivateKey({ key, format: 'der', type: 'pkcs8' }).export({
    format: 'jwk',
  });
  return [
    'metadata',
    `    name = "${name}"`,
    'curve',
    `    public-key = "${z85(Buffer.from(x, 'base64url'))}"`,
    `    secret-key = "${z85(secret)}"`,
    '',
  ].join('\n');
}
