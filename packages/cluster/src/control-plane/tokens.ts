import type { ObjectName } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';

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
