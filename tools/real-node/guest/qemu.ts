import { spawn, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { HOST_ADDRESS, NODE_ADDRESS, POD_RANGE, SERVICE_RANGE } from '../addresses.js';
import { run, writeFiles } from '../host.js';
import { socketsIn } from './power.js';

const KERNEL_FLAGS = [
  ...['root=/dev/nvme0n1', 'rootwait', 'rw', 'init=/init', 'console=ttyS0', 'quiet'],
  // An emulated processor has nothing to mitigate, and is slow enough to trip these checks.
  ...['mitigations=off', 'nowatchdog', 'tsc=reliable', 'no_timer_check'],
];

/** Routes Pods and Services to the guest, so that the API server reaches webhooks as on a cluster. */
export function createGuestNetwork(): void {
  const commands = [
    'link set lo up',
    'tuntap add tap0 mode tap',
    `address add ${HOST_ADDRESS}/24 dev tap0`,
    'link set tap0 up',
    ...[POD_RANGE, SERVICE_RANGE].map((range) => `route add ${range} via ${NODE_ADDRESS}`),
  ];
  run('ip', ['-batch', '-'], { input: commands.join('\n') });
}

export interface GuestOptions {
  /** What `buildGuestDisk` gave. It is not written to. */
  readonly image: string;
  readonly settings: Record<string, string>;
  readonly scratch: string;
  readonly consoleLog: string;
}

export function startGuest(options: GuestOptions): ChildProcess {
  const { image, settings, scratch, consoleLog } = options;
  const sockets = socketsIn(scratch);
  const [disk, folder, archive] = ['disk', 'settings', 'settings.tar'].map((name) =>
    join(scratch, name),
  );
  run('cp', ['--sparse=always', join(image, 'disk'), disk]);
  writeFiles(folder, settings);
  run('tar', ['-cf', archive, '-C', folder, 'etc']);

  // In QEMU's options, a comma in a path is written twice.
  const path = (text: string): string => text.replaceAll(',', ',,');
  const drive = (id: string, file: string): string =>
    `id=${id},if=none,format=raw,cache=unsafe,file=${path(file)}`;
  const args = [
    ...['-accel', 'tcg,tb-size=1024', '-machine', 'q35', '-cpu', 'Nehalem', '-smp', '2'],
    ...['-m', '4096', '-nodefaults', '-display', 'none', '-device', 'virtio-rng-pci'],
    ...['-kernel', join(image, 'kernel'), '-append', KERNEL_FLAGS.join(' ')],
    ...['-drive', drive('root', disk), '-device', 'nvme,serial=root,drive=root'],
    ...['-drive', drive('settings', archive), '-device', 'virtio-blk-pci,drive=settings'],
    ...['-netdev', 'tap,id=net,ifname=tap0,script=no,downscript=no,vhost=off'],
    ...['-device', 'virtio-net-pci,netdev=net,romfile='],
    ...['-serial', `file:${consoleLog}`, '-serial', `unix:${path(sockets.sync)},server,nowait`],
    ...['-monitor', `unix:${path(sockets.monitor)},server,nowait`],
  ];
  return spawn('qemu-system-x86_64', args, { stdio: ['ignore', 'inherit', 'inherit'] });
}
