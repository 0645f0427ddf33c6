import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import type { KeyPair } from '../http/server.js';
import { createAuthority, DAY_MS, issueCertificate } from './x509.js';

export interface Certificates {
  readonly authority: KeyPair;
  readonly leaf: KeyPair;
}

const AUTHORITY_DAYS = 3650;
const LEAF_DAYS = 365;
const EARLY_MS = 90 * DAY_MS;

/**
 * Parses a pair. Returns undefined if it is empty, damaged or mismatched, so that it gets replaced.
 */
function parse({ cert, key }: KeyPair): X509Certificate | undefined {
  try {
    const certificate = new X509Certificate(cert);
    return certificate.checkPrivateKey(createPrivateKey(key)) ? certificate : undefined;
  } catch {
    return undefined;
  }
}

const renewalTime = (certificate: X509Certificate | undefined): number =>
  certificate ? Date.parse(certificate.validTo) - EARLY_MS : -Infinity;

export function nextRenewal({ authority, leaf }: Certificates): number {
  return Math.min(renewalTime(parse(authority)), renewalTime(parse(leaf)));
}

/**
 * Renews whichever certificate needs it. A renewed authority keeps its key, so replicas need not
 * switch together.
 */
export async function renew(
  current: Certificates,
  hosts: readonly string[],
  now: number,
): Promise<Certificates> {
  const stored = parse(current.authority);
  // We sign only with P-256, so replace another tool's authority that uses any other key.
  const known =
    stored?.publicKey.asymmetricKeyDetails?.namedCurve === 'prime256v1' ? stored : undefined;
  const authority =
    now < renewalTime(known)
      ? current.authority
      : await createAuthority({
          commonName: 'headway-webhook-ca',
          days: AUTHORITY_DAYS,
          now,
          key: known && current.authority.key,
        });

  const served = parse(current.leaf);
  const isGood =
    served !== undefined &&
    now < renewalTime(served) &&
    served.verify(new X509Certificate(authority.cert).publicKey) &&
    hosts.every((host) => (isIP(host) ? served.checkIP(host) : served.checkHost(host)));
  const leaf = isGood
    ? current.leaf
    : await issueCertificate(authority, {
        commonName: 'headway-webhook',
        days: LEAF_DAYS,
        now,
        hosts,
      });
  return { authority, leaf };
}
