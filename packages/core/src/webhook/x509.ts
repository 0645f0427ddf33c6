import { createPrivateKey, createPublicKey, KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import type { KeyPair } from '../http/server.js';
import type * as X509 from '@peculiar/x509';

interface Validity {
  readonly days: number;
  /** Milliseconds since the epoch; by default, the present. */
  readonly now?: number;
}

interface LeafRequest extends Validity {
  readonly commonName: string;
  /** For a Kubernetes client certificate, the user's group. */
  readonly organization?: string;
  /** DNS names and IP addresses to serve. */
  readonly hosts?: readonly string[];
}

export const DAY_MS = 86_400_000;
/** So that a machine whose clock is behind accepts a new certificate. */
const BACKDATE_MS = 3_600_000;
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

let loaded: Promise<typeof X509> | undefined;

/** Imports the library on first use. It is slow to load, and unneeded if the certificates exist. */
function library(): Promise<typeof X509> {
  return (loaded ??= import('reflect-metadata').then(() => import('@peculiar/x509')));
}

function importKeys(pem: string): Promise<[webcrypto.CryptoKey, webcrypto.CryptoKey]> {
  const secret = createPrivateKey(pem).export({ type: 'pkcs8', format: 'der' });
  const shared = createPublicKey(pem).export({ type: 'spki', format: 'der' });
  return Promise.all([
    webcrypto.subtle.importKey('pkcs8', secret, ALGORITHM, true, ['sign']),
    webcrypto.subtle.importKey('spki', shared, ALGORITHM, true, ['verify']),
  ]);
}

async function newKey(): Promise<string> {
  const { privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  return KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
}

function period({ days, now = Date.now() }: Validity): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(now - BACKDATE_MS), notAfter: new Date(now + days * DAY_MS) };
}

/**
 * Creates a certificate authority. Given an earlier one's key, both certificates verify the same
 * leaves.
 */
export async function createAuthority(
  request: Validity & { readonly commonName: string; readonly key?: string },
): Promise<KeyPair> {
  const x509 = await library();
  const key = request.key ?? (await newKey());
  const [privateKey, publicKey] = await importKeys(key);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [request.commonName] }],
    ...period(request),
    keys: { privateKey, publicKey },
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key };
}

/** A certificate for a server, a client or both. */
export async function issueCertificate(authority: KeyPair, request: LeafRequest): Promise<KeyPair> {
  const x509 = await library();
  const { commonName, organization, hosts = [] } = request;
  const key = await newKey();
  const [[, publicKey], [signingKey, authorityKey]] = await Promise.all([
    importKeys(key),
    importKeys(authority.key),
  ]);
  const names = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }) as const);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [...(organization ? [{ O: [organization] }] : []), { CN: [commonName] }],
    issuer: new x509.X509Certificate(authority.cert).subjectName,
    ...period(request),
    publicKey,
    signingKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([
        x509.ExtendedKeyUsage.serverAuth,
        x509.ExtendedKeyUsage.clientAuth,
      ]),
      await x509.AuthorityKeyIdentifierExtension.create(authorityKey),
      ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key };
}
