import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cached, run, writeFiles } from '../host.js';
import { bootstrapDebian, condaPrefix } from '../install.js';

const PACKAGES = [
  // The kernel asks for some initramfs tool, but reads NVMe and ext4 without one.
  ...['linux-image-cloud-amd64', 'tiny-initramfs', 'kmod', 'mount'],
  ...['iproute2', 'iptables', 'nftables', 'conntrack'],
  ...['containerd', 'runc', 'containernetworking-plugins'],
];

/** The second disk is a tar file with the settings of one run. */
const INIT = `#!/bin/sh -e
export PATH=/usr/local/bin:/usr/sbin:/usr/bin
mount -t devtmpfs dev /dev
modprobe virtio_blk
tar -xf /dev/vda -C /
exec bash /etc/start-node
`;

/** A folder with the guest's `kernel` and its `disk`. */
export function buildGuestDisk(): string {
  const programs = condaPrefix('node-programs', ['kubernetes-node=1.34', 'coredns']);
  return cached('guest', [PACKAGES, INIT, programs], (folder) => {
    const root = join(folder, 'root');
    bootstrapDebian(root, PACKAGES);
    for (const name of ['kubelet', 'kube-proxy', 'coredns']) {
      copyFileSync(join(programs, 'bin', name), join(root, 'usr/local/bin', name));
    }
    writeFiles(root, { init: INIT });
    const [kernel] = readdirSync(join(root, 'boot')).filter((name) => name.startsWith('vmlinuz'));
    copyFileSync(join(root, 'boot', kernel), join(folder, 'kernel'));
    run('mke2fs', ['-q', '-t', 'ext4', '-d', root, join(folder, 'disk'), '16G']);
    rmSync(root, { recursive: true });
  });
}
