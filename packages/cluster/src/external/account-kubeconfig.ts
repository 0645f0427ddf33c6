import { dirname, resolve } from 'node:path';
import { readDocuments } from '@headway-k8s/core/internal';
import { stringify } from 'yaml';

interface Kubeconfig {
  readonly 'current-context': string;
  readonly contexts: readonly { name: string; context: { cluster: string } }[];
  readonly clusters: readonly { name: string; cluster: { 'certificate-authority'?: string } }[];
}

/**
 * Returns a function that writes ServiceAccount kubeconfigs for the cluster in `path`. None of that
 * file's credentials are copied.
 */
export async function accountKubeconfigs(path: string) {
  const config = (await readDocuments(path))[0]?.value as Kubeconfig;
  const current = config.contexts.find(({ name }) => name === config['current-context']);
  const given = config.clusters.find(({ name }) => name === current?.context.cluster)?.cluster;
  const authority = given?.['certificate-authority'];
  const cluster = {
    ...given,
    'certificate-authority': authority && resolve(dirname(path), authority),
  };
  const name = 'headway';
  return (token: string, namespace: string) =>
    stringify(
      {
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': name,
        contexts: [{ name, context: { cluster: name, user: name, namespace } }],
        clusters: [{ name, cluster }],
        users: [{ name, user: { token } }],
      },
      { lineWidth: 0, version: '1.1' },
    );
}
