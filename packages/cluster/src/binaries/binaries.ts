export const BINARY_NAMES = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubectl',
] as const;

/** The path of each program that a local cluster needs. */
export type Binaries = Readonly<Record<(typeof BINARY_NAMES)[number], string>>;

/** Somewhere to get the programs from. */
export interface BinarySource {
  readonly name: string;
  /** Leaves every program in `<scratch>/bin`. */
  fetch(kubernetesVersion: string, scratch: string, signal?: AbortSignal): Promise<void>;
}
