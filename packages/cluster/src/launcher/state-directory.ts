import * as fs from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { CLUSTER_NAME } from '../control-plane/kubeconfig.js';
import { codeOf, runProgram, signalProcess } from '../host.js';

const PRIVATE = '.headway-cluster';
/** Identifies a kubeconfig as written by Headway, whatever its backend names the cluster. */
const SIGNATURE = `# ${CLUSTER_NAME}: this file goes when the cluster stops.\n`;
const KUBECTL_LINK = `../${PRIVATE}/kubectl`;

/**
 * A cluster's folder, which may also hold the user's files. Headway owns `.headway-cluster/`,
 * `kubeconfig` and `bin/kubectl`, and checks that it wrote the last two before it removes them.
 * Logs are only appended to.
 */
export class StateDirectory {
  readonly privateDirectory: string;
  readonly logs: string;
  readonly kubeconfig: string;
  readonly kubectl: string;

  constructor(
    readonly path: string,
    readonly isTemporary = false,
  ) {
    this.privateDirectory = join(path, PRIVATE);
    this.logs = join(path, 'logs');
    this.kubeconfig = join(path, 'kubeconfig');
    this.kubectl = join(path, 'bin/kubectl');
  }

  /** Takes a folder for this process, after clearing what a dead cluster left in it. */
  static async claim(path: string | undefined): Promise<StateDirectory> {
    try {
      const state =
        path === undefined
          ? new StateDirectory(await fs.mkdtemp(join(resolve(tmpdir()), 'headway-')), true)
          : new StateDirectory(resolve(path));
      await state.take();
      return state;
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw new UserError(`Cannot keep a cluster in ${path ?? tmpdir()}: ${messageOf(error)}`);
    }
  }

  /** The PID of the process that started the cluster in this folder, if it is still running. */
  async launcher(): Promise<number | undefined> {
    return runningPid(await this.owner());
  }

  async publish(kubeconfig: string, kubectl?: string): Promise<void> {
    if (kubectl) {
      await fs.symlink(kubectl, join(this.privateDirectory, 'kubectl'));
      await fs.symlink(KUBECTL_LINK, this.kubectl);
    }
    const text = SIGNATURE + (await fs.readFile(kubeconfig, 'utf8'));
    await fs.writeFile(this.kubeconfig, text, { flag: 'wx', mode: 0o600 });
  }

  /** Removes what a cluster made here, except the logs in a folder that the user named. */
  async clear(): Promise<void> {
    if (this.isTemporary) return removeTree(this.path);
    if ((await this.owner()) === undefined) return;
    const kubeconfig = await fs.readFile(this.kubeconfig, 'utf8').catch(() => '');
    if (kubeconfig.includes(CLUSTER_NAME)) await fs.rm(this.kubeconfig, { force: true });
    const link = await fs.readlink(this.kubectl).catch(() => '');
    if (link === KUBECTL_LINK) await fs.rm(this.kubectl, { force: true });
    await removeTree(this.privateDirectory);
  }

  private owner(): Promise<string | undefined> {
    return fs.readFile(join(this.privateDirectory, 'owner'), 'utf8').catch(() => undefined);
  }

  private async take(): Promise<void> {
    const inUse = `A cluster is already running in ${this.path}`;
    const owner = await this.owner();
    const launcher = await runningPid(owner);
    if (launcher) throw new UserError(`${inUse} (process ${launcher}).`);
    if (owner !== undefined) await this.clear();

    for (const path of [this.privateDirectory, this.kubeconfig, this.kubectl]) {
      if (!(await fs.lstat(path).catch(() => undefined))) continue;
      if (await this.launcher()) throw new UserError(`${inUse}.`);
      throw new UserError(`${path} was not made by Headway. Move it, or name another folder.`);
    }
    for (const folder of [join(this.path, 'bin'), this.logs]) {
      await fs.mkdir(folder, { recursive: true, mode: 0o700 });
    }

    // A rename onto a folder that is not empty fails, so only one of two concurrent starts wins.
    const staged = await fs.mkdtemp(`${this.privateDirectory}-`);
    await fs.writeFile(join(staged, 'owner'), (await identityOf(process.pid)) ?? '');
    await fs.rename(staged, this.privateDirectory).catch(async (error: unknown) => {
      await removeTree(staged);
      throw codeOf(error) === 'ENOTEMPTY' ? new UserError(`${inUse}.`) : error;
    });
  }
}

async function runningPid(identity = ''): Promise<number | undefined> {
  const pid = Number.parseInt(identity);
  return pid > 0 && identity === (await identityOf(pid)) ? pid : undefined;
}

/** A PID with the process's start time, because PIDs are reused. */
async function identityOf(pid: number): Promise<string | undefined> {
  try {
    if (process.platform === 'win32') return signalProcess(pid, 0) ? String(pid) : undefined;
    if (process.platform !== 'linux') {
      const env = { PATH: '/bin:/usr/bin', TZ: 'UTC' };
      return `${pid} ${await runProgram('ps', ['-o', 'lstart=', '-p', String(pid)], { env })}`;
    }
    const stat = await fs.readFile(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : `${pid} ${fields[19] ?? ''}`;
  } catch {
    return undefined;
  }
}

async function removeTree(path: string): Promise<void> {
  const remove = () => fs.rm(path, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    // A Pod may have left a folder that its owner cannot write to.
    await runProgram('chmod', ['-R', 'u+rwX', path]);
    await remove();
  });
}
