import type { Component } from '../cluster.js';
import { ADDRESSES, CLUSTER_DOMAIN } from '../network/addresses.js';
import { LOOPBACK } from '../network/ports.js';
import type { Settings } from '../supervisor-protocol.js';

// etcd listens on Unix sockets in the private folder, which is every component's working directory.
// No other user can reach them, and their paths stay short. etcd requires names that look like
// addresses.
export const ETCD_SOCKET = 'etcd:2379';
export const ETCD_PEER_SOCKET = 'etcd:2380';
const ETCD_CLIENT = `unix://${ETCD_SOCKET}`;
const ETCD_PEER = `unix://${ETCD_PEER_SOCKET}`;

const CLIENT_FLAGS = [
  '--secure-port=0',
  '--leader-elect=false',
  '--kube-api-qps=2000',
  '--kube-api-burst=4000',
];

export function flagsOf(component: Component, settings: Settings, etcdVersion: string): string[] {
  const own = {
    etcd: etcdFlags(etcdVersion),
    'kube-apiserver': apiServerFlags(settings),
    'kube-controller-manager': [
      '--kubeconfig=kube-controller-manager.kubeconfig',
      ...CLIENT_FLAGS,
      '--root-ca-file=ca.crt',
      '--service-account-private-key-file=tokens.key',
      // By default the controller manager creates this folder under /usr.
      '--flex-volume-plugin-dir=volume-plugins',
    ],
    'kube-scheduler': [
      '--kubeconfig=kube-scheduler.kubeconfig',
      ...CLIENT_FLAGS,
      // The scheduler can miss that a claim was bound, and by default retries its Pod after 5 minutes.
      '--pod-max-in-unschedulable-pods-duration=5s',
    ],
  };
  return [...own[component], ...(settings.flags?.[component] ?? [])];
}

function etcdFlags(version: string): string[] {
  const experimental = /Version: 3\.[45]\./.test(version) ? 'experimental-' : '';
  return [
    '--data-dir=etcd',
    `--listen-client-urls=${ETCD_CLIENT}`,
    `--advertise-client-urls=${ETCD_CLIENT}`,
    `--listen-peer-urls=${ETCD_PEER}`,
    `--initial-advertise-peer-urls=${ETCD_PEER}`,
    `--initial-cluster=default=${ETCD_PEER}`,
    '--logger=zap',
    '--log-level=warn',
    // The data is discarded with the cluster, and a single member needs no long election timeout.
    '--unsafe-no-fsync',
    '--heartbeat-interval=50',
    '--election-timeout=250',
    // Without progress notifications, the API server's watch cache of a rarely changed kind falls
    // behind an old etcd.
    `--${experimental}watch-progress-notify-interval=2s`,
  ];
}

function apiServerFlags({ pods, apiPort }: Settings): string[] {
  const { node, serviceRange } = ADDRESSES[pods];
  return [
    `--etcd-servers=${ETCD_CLIENT}`,
    `--bind-address=${LOOPBACK}`,
    `--secure-port=${apiPort}`,
    `--advertise-address=${node}`,
    '--endpoint-reconciler-type=none',
    `--service-cluster-ip-range=${serviceRange}`,
    '--tls-cert-file=server.crt',
    '--tls-private-key-file=server.key',
    '--client-ca-file=ca.crt',
    '--authorization-mode=RBAC',
    `--service-account-issuer=https://kubernetes.default.svc.${CLUSTER_DOMAIN}`,
    '--service-account-key-file=tokens.key',
    '--service-account-signing-key-file=tokens.key',
    '--kubelet-preferred-address-types=InternalIP',
    '--kubelet-certificate-authority=ca.crt',
    '--kubelet-client-certificate=server.crt',
    '--kubelet-client-key=server.key',
    '--requestheader-client-ca-file=front-proxy-ca.crt',
    '--requestheader-username-headers=X-Remote-User',
    '--requestheader-group-headers=X-Remote-Group',
    '--requestheader-extra-headers-prefix=X-Remote-Extra-',
    '--proxy-client-cert-file=front-proxy.crt',
    '--proxy-client-key-file=front-proxy.key',
    '--allow-privileged',
    // Our Nodes are Ready when they are created, so they need no not-ready taint.
    '--disable-admission-plugins=TaintNodesByCondition',
    // Aggregator routing dials Pod IPs, which are not real in simulated mode.
    `--enable-aggregator-routing=${String(pods === 'process')}`,
  ];
}
