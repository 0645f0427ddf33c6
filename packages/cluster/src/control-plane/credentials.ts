import { generateKeyPairSync } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ObjectName } from '@headway-k8s/core';
import { createAuthority, issueCertificate, type KeyPair } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { ADDRESSES, CLUSTER_DOMAIN } from '../network/addresses.js';
import { LOOPBACK } from '../network/ports.js';
import type { Settings } from '../supervisor-protocol.js';
import { kubeconfigText } from './kubeconfig.js';

const DAYS = 365;
const FRONT_PROXY_NAME = 'headway-local-front-proxy';
export const API_SERVER_NAME = 'kube-apiserver';

export interface Credentials {
  readonly authority: string;
  /** The serving certificate of the kubelet API. */
  readonly node: KeyPair;
}

/** Makes the cluster's certificates and kubeconfigs, in its private folder. */
export async function writeCredentials(settings: Settings): Promise<Credentials> {
  const write = (name: string, content: string) =>
    writeFile(join(settings.privateDirectory, name), content, { mode: 0o600 });
  const { node, apiService } = ADDRESSES[settings.pods];
  const authority = await createAuthority({ commonName: 'headway-local', days: DAYS });
  const issue = (commonName: string, more: { organization?: string; hosts?: string[] }) =>
    issueCertificate(authority, { commonName, days: DAYS, ...more });

  const service = ['kubernetes', 'default', 'svc', CLUSTER_DOMAIN];
  const names = service.map((_, index) => service.slice(0, index + 1).join('.'));
  const server = await issue(API_SERVER_NAME, {
    hosts: [LOOPBACK, 'localhost', apiService, ...names],
  });
  await write('ca.crt', authority.cert);
  await write('server.crt', server.cert);
  await write('server.key', server.key);

  // An aggregated API believes whoever has a certificate of this authority, so it signs no other.
  const proxyAuthority = await createAuthority({ commonName: FRONT_PROXY_NAME, days: DAYS });
  const proxy = await issueCertificate(proxyAuthority, { commonName: API_SERVER_NAME, days: DAYS });
  await write('front-proxy-ca.crt', proxyAuthority.cert);
  await write('front-proxy.crt', proxy.cert);
  await write('front-proxy.key', proxy.key);
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await write('tokens.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());

  // Each client has its own user name, so that an audit log tells them apart.
  const users = {
    admin: 'headway-admin',
    node: 'headway-local-node',
    'kube-controller-manager': 'system:kube-controller-manager',
    'kube-scheduler': 'system:kube-scheduler',
  };
  for (const [file, user] of Object.entries(users)) {
    const login = await issue(user, { organization: 'system:masters' });
    await write(`${file}.kubeconfig`, kubeconfigText(settings.apiPort, authority.cert, login));
  }
  return { authority: authority.cert, node: await issue('headway-local-node', { hosts: [node] }) };
}

interface TokenSpec {
  readonly expirationSeconds?: number;
  readonly audiences?: readonly string[];
  readonly boundObjectRef?: object;
}

export async function requestToken(client: ApiClient, account: ObjectName, spec: TokenSpec) {
  const [namespace, name] = [account.namespace ?? '', account.name].map(encodeURIComponent);
  const path = `/api/v1/namespaces/${namespace ?? ''}/serviceaccounts/${name ?? ''}/token`;
  const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec };
  const reply = (await client.request(path, request)) as { status: { token: string } };
  return reply.status.token;
}
