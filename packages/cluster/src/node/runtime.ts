import type { ConfigMap, Container, Pod, Secret } from '@headway-k8s/core';
import type { ContainerLog } from './container-log.js';

/** What the two modes differ in: how a Pod's containers come to run. */
export type PodRuntime = (context: PodContext) => Sandbox;

export interface PodContext {
  /** The latest version that the node has seen. */
  readonly pod: Pod;
  readonly podIP: string;
  readonly hostIP: string;
  /** What the Pod's Node offers, by resource name. */
  readonly capacity: Readonly<Record<string, string>>;
  /** These two read from the Pod's namespace. */
  configMap(name: string): Promise<ConfigMap | undefined>;
  secret(name: string): Promise<Secret | undefined>;
  /** Records a Warning Event on the Pod. */
  warn(reason: string, message: string): void;
}

/** One Pod's place on the node. */
export interface Sandbox {
  /** Sets up network and volumes. Called again until it stops throwing. */
  prepare(): Promise<void>;
  /** Variables that every container has unless it sets them itself. */
  serviceVariables?(): ReadonlyMap<string, string>;
  /** Called again until it stops throwing. */
  start(launch: Launch): Promise<RunningContainer>;
  /** The Pod, or a ConfigMap or Secret that it read, has changed. */
  refresh(): void;
  /** What is wrong with the Pod that stops no container. It becomes `status.message`. */
  readonly notice?: string;
  /** Frees everything, once no container runs. The Pod does not end before this has. */
  release(): Promise<void>;
  /** Makes `release` wait for nothing more: the Pod or its Node is gone. */
  abandon?(): void;
}

export type Role = 'init' | 'sidecar' | 'main';

export interface Launch {
  readonly container: Container;
  readonly role: Role;
  /** The Pod's variables alone, with references expanded. */
  readonly env: ReadonlyMap<string, string>;
  readonly log: ContainerLog;
  readonly onHealth: (health: Health) => void;
  /** Asks for the container to be stopped, and restarted if its policy says so. */
  readonly onUnhealthy: (gracePeriodSeconds?: number) => void;
}

export interface Health {
  readonly started: boolean;
  readonly ready: boolean;
}

export interface Exit {
  readonly exitCode: number;
  readonly reason?: string;
  readonly message?: string;
}

export interface RunningContainer {
  readonly exited: Promise<Exit>;
  /** Asks it to end, and kills it after the grace period. A later call may shorten that. */
  stop(gracePeriodSeconds: number): void;
}

/** Keeps a container waiting, under a reason that a kubelet would give. */
export class CannotStart extends Error {
  constructor(
    readonly reason: string,
    message: string,
    /** The Event's reason. */
    readonly event = 'Failed',
  ) {
    super(message);
  }
}

export const configError = (message: string) =>
  new CannotStart('CreateContainerConfigError', message);
