import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { KubeConfig, User } from '@kubernetes/client-node';
import { newClusters, newContexts, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import { readDocuments } from '../input/documents.js';
import { messageOf, UserError } from '../input/user-error.js';
import { checkedKubeconfig, type KubeconfigFile } from './kubeconfig-file.js';

export interface KubeconfigChoice {
  /** By default `$KUBECONFIG`, then the Pod's ServiceAccount, then `~/.kube/config`. */
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** It takes a second to load, which `--help` and a bad flag need not wait for. */
let library: Promise<{ KubeConfig: typeof KubeConfig }> | undefined;

/** Adds what the client library leaves out: token files that rotate, and a plugin's context. */
function completeUser(user: User, file: KubeconfigFile, folder: string): User {
  const written = file.users?.find(({ name }) => name === user.name)?.user;
  const tokenFile = written?.tokenFile ?? written?.['token-file'];
  if (tokenFile) {
    const authProvider = { name: 'tokenFile', config: { tokenFile: resolve(folder, tokenFile) } };
    return { ...user, token: undefined, authProvider };
  }
  const exec = written?.exec;
  if (!exec) return user;

  const info = {
    apiVersion: exec.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: false },
  };
  const env = [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
  const command = exec.command?.includes('/') ? resolve(folder, exec.command) : exec.command;
  return { ...user, exec: { ...exec, command, env } };
}

async function loadFile(config: KubeConfig, path: string): Promise<KubeConfig> {
  const [document] = await readDocuments(path);
  try {
    const file = checkedKubeconfig(document?.value ?? {});
    config.loadFromOptions({
      clusters: newClusters(file.clusters),
      contexts: newContexts(file.contexts),
      // The library would read every user's token file at once, and from the working directory.
      users: newUsers(
        file.users?.map((one) => ({
          ...one,
          user: one.user && { ...one.user, 'token-file': undefined },
        })),
      ),
      currentContext: file['current-context'],
    });
    config.makePathsAbsolute(dirname(resolve(path)));
    config.users = config.users.map((user) => completeUser(user, file, dirname(path)));
    return config;
  } catch (error) {
    throw new UserError(`${path} is not a valid kubeconfig: ${messageOf(error)}`);
  }
}

export async function loadKubeconfig(choice: KubeconfigChoice): Promise<KubeConfig> {
  const { KubeConfig } = await (library ??= import('@kubernetes/client-node/dist/config.js'));
  const config = new KubeConfig();
  const paths = choice.kubeconfig
    ? [choice.kubeconfig]
    : (process.env['KUBECONFIG'] ?? '').split(delimiter).filter(Boolean);

  if (paths.length === 0 && process.env['KUBERNETES_SERVICE_HOST']) {
    config.loadFromCluster();
    if (choice.context && choice.context !== config.currentContext) {
      throw new UserError(`no context named "${choice.context}": this Pod has no kubeconfig`);
    }
    return config;
  }
  if (paths.length === 0) paths.push(join(homedir(), '.kube', 'config'));

  // As with kubectl, the first file to define a name wins.
  const files = await Promise.all(paths.map((path) => loadFile(new KubeConfig(), path)));
  const context = choice.context ?? files.map((file) => file.currentContext).find(Boolean);
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: context,
  });

  const lacks = (what: string): UserError =>
    new UserError(`kubeconfig ${paths.join(', ')} has no ${what}`);
  if (!context) throw lacks('current-context');
  const chosen = config.getContextObject(context);
  if (!chosen) throw lacks(`context named "${context}"`);
  const cluster = config.getCurrentCluster();
  if (!cluster) throw lacks(`cluster named "${chosen.cluster}"`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw lacks(`valid server address for cluster "${cluster.name}"`);
  }
  if (!chosen.user) throw lacks(`user in context "${context}"`);
  if (!config.getCurrentUser()) throw lacks(`user named "${chosen.user}"`);
  return config;
}
