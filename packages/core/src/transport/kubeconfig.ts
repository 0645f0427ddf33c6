// Which cluster to reach, and as whom, chosen as kubectl chooses.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { delimiter, join, resolve } from 'node:path';
import { UserError } from '../input/user-error.js';
import { readKubeconfigFile, type Cluster, type User, type UserEntry } from './kubeconfig-file.js';

export interface KubeconfigChoice {
  /** By default `$KUBECONFIG` or `~/.kube/config`, and then the Pod's ServiceAccount. */
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** One context, with its cluster and user looked up. */
export interface Kubeconfig {
  /** Undefined for a Pod's ServiceAccount. */
  readonly context?: string;
  readonly namespace?: string;
  readonly cluster: Cluster & { readonly server: string };
  readonly user: User;
  readonly userEntry?: UserEntry;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function inCluster(): Kubeconfig | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host) return undefined;
  const namespaceFile = join(SERVICE_ACCOUNT, 'namespace');
  return {
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : undefined,
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt'),
    },
    user: { tokenFile: join(SERVICE_ACCOUNT, 'token') },
  };
}

function defaultPaths(): string[] {
  const { KUBECONFIG = '', HOME, USERPROFILE } = process.env;
  const listed = KUBECONFIG.split(delimiter).filter(Boolean);
  return listed.length > 0 ? listed : [join(HOME || USERPROFILE || '', '.kube', 'config')];
}

/**
 * The server's URL with no trailing slash. With no scheme it is plain HTTP, as it is for kubectl.
 */
function serverOf({ server = '' }: Cluster): string | undefined {
  const url = server.includes('://') ? server : `http://${server}`;
  return /^https?:\/\//.test(url) && URL.canParse(url) ? url.replace(/\/+$/, '') : undefined;
}

export async function loadKubeconfig(choice: KubeconfigChoice): Promise<Kubeconfig> {
  const pod = inCluster();
  const paths = choice.kubeconfig ? [choice.kubeconfig] : defaultPaths();
  const present = choice.kubeconfig ? paths : paths.filter((path) => existsSync(path));
  // If no file exists and we are not in a Pod, read them anyway, so that the error names what is
  // missing.
  const files = await Promise.all(
    (present.length > 0 || pod ? present : paths).map(readKubeconfigFile),
  );
  const context = choice.context ?? files.map((file) => file['current-context']).find(Boolean);

  if (pod && !context && !choice.kubeconfig) return pod;
  if (files.length === 0)
    throw new UserError(`no context named "${context ?? ''}": this Pod has no kubeconfig`);
  const lacks = (what: string): UserError =>
    new UserError(`kubeconfig ${present.join(', ')} has no ${what}`);
  if (!context) throw lacks('current-context');

  // The first file to define a name wins.
  const chosen = files
    .flatMap((file) => file.contexts ?? [])
    .find(({ name }) => name === context)?.context;
  if (!chosen) throw lacks(`context named "${context}"`);
  const { cluster: clusterName = '', user: userName } = chosen;
  const cluster = files
    .flatMap((file) => file.clusters ?? [])
    .find(({ name }) => name === clusterName)?.cluster;
  if (!cluster) throw lacks(`cluster named "${clusterName}"`);
  const server = serverOf(cluster);
  if (!server) throw lacks(`valid server address for cluster "${clusterName}"`);
  const named = files.flatMap((file) => file.users ?? []).find(({ name }) => name === userName);
  if (userName && !named && server.startsWith('https:')) throw lacks(`user named "${userName}"`);
  const path = present.find((_, index) => named && files[index]?.users?.includes(named));
  return {
    context,
    namespace: chosen.namespace || pod?.namespace,
    cluster: { ...cluster, server },
    user: named?.user ?? {},
    userEntry: path ? { path: resolve(path), name: userName ?? '' } : undefined,
  };
}
