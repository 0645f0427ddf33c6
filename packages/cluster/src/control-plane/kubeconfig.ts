import type { KeyPair } from '@headway-k8s/core/internal';
import { stringify } from 'yaml';
import { LOOPBACK } from '../network/ports.js';

export const CLUSTER_NAME = 'headway-local';

type Login = { readonly token: string } | KeyPair;

export function kubeconfigText(
  port: number,
  authority: string,
  login: Login,
  namespace = 'default',
) {
  const base64 = (pem: string) => Buffer.from(pem).toString('base64');
  const name = CLUSTER_NAME;
  const cluster = {
    server: `https://${LOOPBACK}:${port}`,
    'certificate-authority-data': base64(authority),
  };
  const user =
    'token' in login
      ? login
      : { 'client-certificate-data': base64(login.cert), 'client-key-data': base64(login.key) };
  return stringify(
    {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: name, namespace } }],
      clusters: [{ name, cluster }],
      users: [{ name, user }],
    },
    { lineWidth: 0, version: '1.1' },
  );
}
