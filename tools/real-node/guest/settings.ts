import { NODE_ADDRESS, HOST_ADDRESS, NODE_NAME, POD_RANGE, REGISTRY_PORT } from '../addresses.js';
import type { NodeCredentials } from '../control-plane.js';
import { PAUSE_IMAGE } from '../images.js';

const json = (value: object): string => JSON.stringify(value);

/** Process 1 of the guest. Each program's output goes to the console. */
const START = `set -e
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t tmpfs run /run
mount --make-rshared /
modprobe -a virtio_net virtio_rng overlay br_netfilter
echo 1 >/proc/sys/net/ipv4/ip_forward
hostname ${NODE_NAME}
ip link set lo up
ip address add ${NODE_ADDRESS}/24 dev eth0
ip link set eth0 up
ip route add default via ${HOST_ADDRESS}

keep() { while :; do "$@" || true; sleep 1; done; }
sync_on_request() { read -r _ && sync && echo synced; }
keep sync_on_request <>/dev/ttyS1 >&0 &
keep containerd --log-level warn &
keep kubelet --config /etc/kubernetes/kubelet.json --kubeconfig /etc/kubernetes/kubelet.kubeconfig \\
  --node-ip ${NODE_ADDRESS} &
keep kube-proxy --kubeconfig /etc/kubernetes/network.kubeconfig --proxy-mode nftables \\
  --cluster-cidr ${POD_RANGE} --conntrack-max-per-core 0 &
keep coredns -conf /etc/kubernetes/Corefile &
wait
`;

const CONTAINERD = `version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
disable_apparmor = true
cni.bin_dir = "/usr/lib/cni"
registry.config_path = "/etc/containerd/certs.d"
`;

/** Whichever registry an image names, it comes from ours. Without the table, containerd uses HTTPS. */
const REGISTRY = `http://${HOST_ADDRESS}:${REGISTRY_PORT}`;
const HOSTS = `server = "${REGISTRY}"\n[host."${REGISTRY}"]\n`;

const CNI = json({
  cniVersion: '1.0.0',
  name: 'pods',
  plugins: [
    {
      type: 'bridge',
      isDefaultGateway: true,
      hairpinMode: true,
      ipam: { type: 'host-local', subnet: POD_RANGE },
    },
  ],
});

const KUBELET = json({
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  authentication: { x509: { clientCAFile: '/etc/kubernetes/ca.crt' } },
  tlsCertFile: '/etc/kubernetes/kubelet.crt',
  tlsPrivateKeyFile: '/etc/kubernetes/kubelet.key',
  cgroupDriver: 'cgroupfs',
  clusterDNS: [NODE_ADDRESS],
  clusterDomain: 'cluster.local',
  resolvConf: '',
  // An emulated processor is slow.
  runtimeRequestTimeout: '10m',
  // One test's pull never ends.
  serializeImagePulls: false,
});

const COREFILE = `.:53 {
  kubernetes cluster.local in-addr.arpa {
    kubeconfig /etc/kubernetes/network.kubeconfig
  }
}
`;

/** The files that the guest unpacks at each boot, by path. */
export function guestSettings(credentials: NodeCredentials): Record<string, string> {
  return {
    'etc/start-node': START,
    'etc/hosts': `127.0.0.1 localhost\n${NODE_ADDRESS} ${NODE_NAME}\n`,
    'etc/machine-id': `${'1'.repeat(32)}\n`,
    'etc/containerd/config.toml': CONTAINERD,
    'etc/containerd/certs.d/_default/hosts.toml': HOSTS,
    'etc/cni/net.d/pods.conflist': CNI,
    'etc/kubernetes/Corefile': COREFILE,
    'etc/kubernetes/kubelet.json': KUBELET,
    'etc/kubernetes/ca.crt': credentials.authority,
    'etc/kubernetes/kubelet.crt': credentials.serving.cert,
    'etc/kubernetes/kubelet.key': credentials.serving.key,
    'etc/kubernetes/kubelet.kubeconfig': credentials.kubeletKubeconfig,
    'etc/kubernetes/network.kubeconfig': credentials.networkKubeconfig,
  };
}
