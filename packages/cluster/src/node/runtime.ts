import type { Duplex } from 'node:stream';
import type { ConfigMap, Container, Pod, Secret } from '@headway-k8s/core';
import type { Exec } from '../streaming/exec.js';
import type { ContainerLog } from './container-log.js';
import type { RecordEvent } from './event-recorder.js';
import type { Check, LiveScript } from './script.js';

/** What the two modes differ in: how a Pod's containers come to run. */
export type PodRuntime = (context: PodContext, script: LiveScript) => Sandbox;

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
  readonly record: RecordEvent;
}

/** One Pod's place on the node. */
export interface Sandbox {
  /** Called again until it stops throwing, as is `create` after it. */
  mountVolumes(): Promise<void>;
  /** Sets up the Pod's network. */
  create?(): Promise<void>;
  /** Variables that every container has unless it sets them itself. */
  serviceVariables?(): ReadonlyMap<string, string>;
  /** What keeps every container waiting, before its image is looked at. */
  readonly obstacle?: CannotStart;
  /** Throws a `StartError` if the command cannot be run. After any other error it is called again. */
  start(launch: Launch): Promise<RunningContainer>;
  /** The Pod, or a ConfigMap or Secret that it read, has changed. */
  refresh(): void;
  /** What is wrong with the Pod that stops no container. It becomes `status.message`. */
  readonly notice?: string;
  /** Absent where nothing really runs. */
  readonly access?: PodAccess;
  /** Frees everything, once no container runs. The Pod does not end before this has. */
  release(): Promise<void>;
  /** Makes `release` wait for nothing more: the Pod or its Node is gone. */
  abandon?(): void;
}

/** The ways into a Pod that `kubectl exec` and `port-forward` take. */
export interface PodAccess {
  /** Nothing if the container is not running. */
  readonly execIn: (container: string) => Exec | undefined;
  /** To a port on the Pod's loopback. */
  readonly connect: (port: number) => Promise<Duplex>;
}

export type Role = 'init' | 'sidecar' | 'main';

export interface Launch {
  readonly container: Container;
  readonly role: Role;
  /** The Pod's variables alone, with references expanded. */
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
  /** Asks it to end, and kills it after the grace period. A later call may shorten that. */
  stop(gracePeriodSeconds: number): void;
}

/** Why the node has failed a Pod, as its status says. */
export interface Verdict {
  readonly reason: string;
  readonly message: string;
}

/** Keeps a container waiting, under a reason that a kubelet would give. */
export class CannotStart extends Error {
  constructor(
    readonly reason: string,
    message: string,
    /** What the Event says, if not the message. */
    readonly summary = message,
  ) {
    super(message);
  }
}

/** The container was made, and its command could not be run. That counts as one of its runs. */
export class StartError extends Error {}

export const configError = (message: string) =>
  new CannotStart('CreateContainerConfigError', message);

/** A Pod as a kubelet names it in messages. */
export const describePod = ({ metadata: { name, namespace = '', uid } }: Pod) =>
  `${name}_${namespace}(${uid})`;
