// The local cluster's control plane, with no Node of its own, opened to a real kubelet.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { startLocalCluster, type LocalCluster } from '@headway-k8s/cluster';
import { createAuthority, issueCertificate, type KeyPair } from '@headway-k8s/core/internal';
import { parse } from 'yaml';
import { readFileSync } from 'node:fs';
import { kubeconfigText } from '../../e2e/harness/kubeconfig.js';
import { API_SERVICE_ADDRESS, HOST_ADDRESS, NODE_ADDRESS } from './addresses.js';
import { NODE_NAME, SERVICE_RANGE } from './addresses.js';
import { writeFiles } from './host.js';

const DAYS = 30;

export interface NodeCredentials {
  readonly authority: string;
  readonly serving: KeyPair;
  readonly kubeletKubeconfig: string;
  /** For kube-proxy and CoreDNS. */
  readonly networkKubeconfig: string;
}

function kubeconfig(port: string, token: string): string {
  const server = `https://${HOST_ADDRESS}:${port}`;
  return kubeconfigText({ server, 'certificate-authority': 'ca.crt' }, { token });
}

export async function startControlPlane(
  scratch: string,
  stateDirectory: string,
): Promise<{ cluster: LocalCluster; credentials: NodeCredentials }> {
  const authority = await createAuthority({ commonName: 'headway-real-node', days: DAYS });
  const issue = (commonName: string, hosts: string[]): Promise<KeyPair> =>
    issueCertificate(authority, { commonName, days: DAYS, organization: 'system:masters', hosts });
  const names = [HOST_ADDRESS, API_SERVICE_ADDRESS, 'kubernetes.default.svc'];
  const apiServer = await issue('kube-apiserver', names);
  const [kubeletToken, networkToken] = [0, 1].map(() => randomBytes(16).toString('hex'));
  writeFiles(scratch, {
    'ca.crt': authority.cert,
    'api.crt': apiServer.cert,
    'api.key': apiServer.key,
    'tokens.csv': [
      `${kubeletToken},system:node:${NODE_NAME},kubelet,system:nodes\n`,
      `${networkToken},network,network,system:masters\n`,
    ].join(''),
  });
  const file = (name: string): string => join(scratch, name);

  const cluster = await startLocalCluster({
    pods: 'simulated',
    nodes: 0,
    stateDirectory,
    flags: {
      'kube-apiserver': [
        '--bind-address=0.0.0.0',
        `--advertise-address=${HOST_ADDRESS}`,
        '--endpoint-reconciler-type=lease',
        `--service-cluster-ip-range=${SERVICE_RANGE}`,
        // A client that names no host gets the certificate of the address that it reached.
        `--tls-sni-cert-key=${file('api.crt')},${file('api.key')}:${names.join()}`,
        `--token-auth-file=${file('tokens.csv')}`,
        '--authorization-mode=Node',
        '--enable-admission-plugins=NodeRestriction',
        `--kubelet-certificate-authority=${file('ca.crt')}`,
        `--kubelet-client-certificate=${file('api.crt')}`,
        `--kubelet-client-key=${file('api.key')}`,
      ],
      'kube-controller-manager': [`--root-ca-file=${file('ca.crt')}`],
    },
  });
  const { port } = new URL(
    parse(readFileSync(cluster.kubeconfig, 'utf8')).clusters[0].cluster.server,
  );
  const credentials = {
    authority: authority.cert,
    serving: await issueCertificate(authority, {
      commonName: NODE_NAME,
      days: DAYS,
      hosts: [NODE_ADDRESS],
    }),
    kubeletKubeconfig: kubeconfig(port, kubeletToken),
    networkKubeconfig: kubeconfig(port, networkToken),
  };
  return { cluster, credentials };
}
