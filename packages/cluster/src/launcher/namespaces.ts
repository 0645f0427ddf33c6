import { readdirSync, readFileSync } from 'node:fs';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { findProgram, runProgram } from '../host.js';
import { missingTool, TOOL_ENV, TOOL_PATH } from '../process/tools.js';

/** Process mode cannot run on this system. Nothing has been started. */
export class NamespacesRefused extends UserError {
  constructor(
    /** The system's error, or the missing program. */
    readonly reason: string,
  ) {
    super(
      `Pods cannot run as processes here: ${reason}. ` +
        'Use simulated Pods, or a cluster of your own such as k3s or kind.',
    );
  }
}

/** The command line that runs a program in new Linux namespaces, with no route to the outside. */
export function inNamespaces(program: readonly string[]): [string, ...string[]] {
  return [
    findProgram('unshare', TOOL_PATH) ?? 'unshare',
    ...['--user', '--map-root-user', '--net', '--mount', '--pid'],
    ...['--fork', '--kill-child', '--mount-proc'],
    // A shell as process 1 reaps orphans, which Node does not.
    ...['/bin/sh', '-c', '"$@"; exit $?', 'headway-cluster', ...program],
  ];
}

/** Tests by creating namespaces, because systems refuse them in too many ways to predict. */
export async function requireNamespaces(): Promise<void> {
  if (process.platform !== 'linux') throw new NamespacesRefused('that needs Linux');
  const missing = missingTool();
  if (missing) throw new NamespacesRefused(missing);

  const trial = 'ip link add trial0 type bridge && ip link add trial1 type veth peer name trial2';
  const [command, ...args] = inNamespaces(['/bin/sh', '-c', trial]);
  await runProgram(command, args, { env: TOOL_ENV }).catch((error: unknown) => {
    // The kernel reports the limit on namespaces as ENOSPC.
    const detail = messageOf(error).replace(
      'No space left on device',
      'over user.max_user_namespaces',
    );
    throw new NamespacesRefused(`the system refuses namespaces (${detail})`);
  });
}

/** Translates a PID inside the namespaces of process group `group` to the host's PID. */
export function hostPid(group: number, innerPid: number): number | undefined {
  for (const entry of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      const status = readFileSync(`/proc/${entry}/status`, 'utf8');
      const ids = (field: string) =>
        new RegExp(`^${field}:\\s(.*)$`, 'm').exec(status)?.[1]?.split(/\s/).map(Number) ?? [];
      if (ids('NSpgid')[0] === group && ids('NSpid')[1] === innerPid) return Number(entry);
    } catch {
      // The process exited after /proc was listed.
    }
  }
  return undefined;
}
