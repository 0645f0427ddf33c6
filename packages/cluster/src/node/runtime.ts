import type { Duplex } from 'node:stream';
import type { ConfigMap, Container, Pod, Secret } from '@headway-k8s/core';
import type { Exec } from '../streaming/remote-command.js';
import type { ContainerLog } from './container-log.js';
import type { RecordEvent } from './event-recorder.js';
import type { Check, LiveScript } from './script.js';

/** Runs a Pod's containers. Process mode and simulated mode each implement it. */
export type PodRuntime = (context: PodContext, script: LiveScript) => Sandbox;

export interface PodContext {
  /** The latest version that the node has seen. */
  readonly pod: Pod;
  readonly podIP: string;
  readonly hostIP: string;
  /** The capacity of the Pod's Node, by resource name. */
  readonly capacity: Readonly<Record<string, string>>;
  /** `configMap` and `secret` read from the Pod's namespace. */
  configMap(name: string): Promise<ConfigMap | undefined>;
  secret(name: string): Promise<Secret | undefined>;
  readonly record: RecordEvent;
}

/** One Pod's volumes, network and containers on the node. */
export interface Sandbox {
  /** Retried until it succeeds. `create` follows, and is retried too. */
  mountVolumes(): Promise<void>;
  /** Sets up the Pod's network. */
  create?(): Promise<void>;
  /** Variables that every container has unless it sets them itself. */
  serviceVariables?(): ReadonlyMap<string, string>;
  /** An error that keeps every container waiting. It is checked before the image. */
  readonly blocker?: CannotStart;
  /** Throws a `StartError` if the command cannot be run. Any other error is retried. */
  start(launch: ContainerLaunch): Promise<RunningContainer>;
  /** Called when the Pod, or a ConfigMap or Secret that it read, has changed. */
  refresh(): void;
  /** A problem with the Pod that stops no container. It becomes `status.message`. */
  readonly notice?: string;
  /** Absent for simulated Pods, in which nothing runs. */
  readonly access?: PodAccess;
  /** Frees the sandbox once no container runs. The Pod ends only after this resolves. */
  release(): Promise<void>;
  /** Makes `release` resolve at once, because the Pod or its Node is gone. */
  abandon?(): void;
}

/** What `kubectl exec` and `kubectl port-forward` need from a Pod. */
export interface PodAccess {
  /** Returns undefined if the container is not running. */
  readonly execIn: (container: string) => Exec | undefined;
  /** Connects to a port on the Pod's loopback. */
  readonly connect: (port: number) => Promise<Duplex>;
}

export type Role = 'init' | 'sidecar' | 'main';

export interface ContainerLaunch {
  readonly container: Container;
  readonly role: Role;
  /** The variables from the Pod's spec and Services only, with references expanded. */
  readonly env: ReadonlyMap<string, string>;
  readonly log: ContainerLog;
  /** Records an Event about this container. */
  readonly record: RecordEvent;
  readonly onHealth: (health: Health) => void;
  /** Asks for the container to be stopped, and restarted if its policy says so. */
  readonly onFailed: (check: FatalCheck) => void;
}

export type FatalCheck = Exclude<Check, 'readinessProbe'>;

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
  /**
   * Stops the container, and kills it after the grace period. A later call may shorten the period.
   */
  stop(gracePeriodSeconds: number): void;
}

/** Why the node has failed a Pod: its `status.reason` and `status.message`. */
export interface PodFailure {
  readonly reason: string;
  readonly message: string;
}

/** Keeps a container waiting, under a reason that a kubelet would give. */
export class CannotStart extends Error {
  constructor(
    readonly reason: string,
    message: string,
    /** The text of the Event, if it differs from the message. */
    readonly summary = message,
  ) {
    super(message);
  }
}

/** The container was created, but its command could not be run. This counts as one of its runs. */
export class StartError extends Error {}

export const configError = (message: string) =>
  new CannotStart('CreateContainerConfigError', message);

/** A Pod as a kubelet names it in messages. */
export const describePod = ({ metadata: { name, namespace = '', uid } }: Pod) =>
  `${name}_${namespace}(${uid})`;
