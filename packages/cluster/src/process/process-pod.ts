import { createReadStream } from 'node:fs';
import * as fs from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '@headway-k8s/core/internal';
import type { LocalImage } from '../cluster.js';
import { expand } from '../node/environment.js';
import { ownWarning, warning } from '../node/event-recorder.js';
import {
  CannotStart,
  type ContainerLaunch,
  type Exit,
  type PodAccess,
  type PodContext,
  type RunningContainer,
  type Sandbox,
} from '../node/runtime.js';
import type { LiveScript } from '../node/script.js';
import { ContainerProcess } from './container-process.js';
import { hostnameOf, nameFiles } from './name-files.js';
import { notHonoured } from './not-honoured.js';
import { connectInPod } from './pod-loopback.js';
import { createPodNetwork, type PodNetwork } from './pod-network.js';
import { PodVolumes, type VolumeSources } from './pod-volumes.js';
import { layOutRoot, programFolders, type Mount } from './root-filesystem.js';
import { superviseProcess } from './running-container.js';

const SEARCH_PATH = process.env.PATH ?? '';
const NO_NETWORK = 'the Pod has no network';
const TOKEN_CHECK_MS = 60_000;
const MAX_MESSAGE_BYTES = 4096;
const LOG_FALLBACK = { lines: 80, bytes: 2048 };

export interface ProcessHost extends VolumeSources {
  /** Where Pods keep their files. */
  readonly directory: string;
  readonly images: ReadonlyMap<string, LocalImage>;
  serviceVariables(context: PodContext): ReadonlyMap<string, string>;
}

/** A Pod whose containers are processes that run from the host's files. */
export class ProcessPod implements Sandbox {
  readonly notice?: string;
  readonly access: PodAccess = {
    execIn: (container) => this.processes.get(container)?.attachedExec,
    connect: (port) =>
      this.network
        ? connectInPod(this.network.pausePid, port)
        : Promise.reject(new Error(NO_NETWORK)),
  };

  private readonly directory: string;
  private readonly volumes: PodVolumes;
  /** The latest process of each container. */
  private readonly processes = new Map<string, ContainerProcess>();
  private network?: PodNetwork;
  private updating = Promise.resolve();
  private tokenCheck?: NodeJS.Timeout;

  constructor(
    private readonly context: PodContext,
    private readonly script: LiveScript,
    private readonly host: ProcessHost,
  ) {
    this.directory = join(host.directory, context.pod.metadata.uid);
    this.volumes = new PodVolumes(join(this.directory, 'volumes'), context, host);
    const fields = notHonoured(context.pod.spec);
    if (fields.length > 0) {
      this.notice = `The local node runs this Pod without ${fields.join(', ')}`;
      context.record(ownWarning('NotHonoured', this.notice));
    }
  }

  mountVolumes(): Promise<void> {
    return this.volumes.sync();
  }

  async create(): Promise<void> {
    const { pod, podIP } = this.context;
    for (const folder of ['etc', 'shm']) {
      await fs.mkdir(join(this.directory, folder), { recursive: true });
    }
    for (const [name, content] of Object.entries(nameFiles(pod, podIP))) {
      await fs.writeFile(join(this.directory, 'etc', name), content);
    }
    this.network = await createPodNetwork(podIP, hostnameOf(pod));
    this.tokenCheck = setInterval(() => this.refresh(), TOKEN_CHECK_MS);
  }

  refresh(): void {
    this.updating = this.updating
      .then(() => this.network && this.volumes.sync())
      .catch((error: unknown) => this.context.record(warning('FailedMount', messageOf(error))));
  }

  serviceVariables(): ReadonlyMap<string, string> {
    return this.host.serviceVariables(this.context);
  }

  async start(launch: ContainerLaunch): Promise<RunningContainer> {
    const { container, env, log } = launch;
    const { name, args = [], image = '' } = container;
    const local = this.host.images.get(image);
    const command = container.command?.length ? container.command : (local?.entrypoint ?? []);
    if (command.length === 0) {
      throw new CannotStart(
        'CreateContainerError',
        `container "${name}" needs a command: the local node pulls no images, so it cannot ` +
          `know the entrypoint of ${image}`,
      );
    }
    if (!this.network) throw new Error(NO_NETWORK);

    // Each run starts from a clean root, as from an image.
    const folder = join(this.directory, 'containers', name);
    const root = join(folder, 'root');
    const fstab = join(folder, 'fstab');
    const messageFile = join(folder, 'termination-log');
    await fs.rm(folder, { recursive: true, force: true });
    await fs.mkdir(root, { recursive: true });
    await fs.writeFile(messageFile, '');

    const workingDir = resolve('/', container.workingDir ?? '');
    const mounts = [...(await filesOf(local)), ...(await this.mountsOf(launch, messageFile))];
    await fs.writeFile(fstab, layOutRoot(root, mounts, workingDir));

    const usual = {
      PATH: SEARCH_PATH,
      HOME: '/tmp',
      HOSTNAME: hostnameOf(this.context.pod),
    };
    const running = new ContainerProcess(
      {
        argv: [...command, ...args].map((word) => expand(word, env)),
        env: new Map([...Object.entries(usual), ...env]),
        pausePid: this.network.pausePid,
        isProcess1: () => this.script.of(container).isProcess1 ?? false,
        workingDir,
        root,
        fstab,
      },
      log,
    );
    await running.started;
    this.processes.set(name, running);
    return superviseProcess(running, launch, this.context.podIP, (exit) =>
      withMessage(exit, launch, messageFile),
    );
  }

  async release(): Promise<void> {
    const { network } = this;
    this.network = undefined;
    clearInterval(this.tokenCheck);
    await network?.remove();
    await this.updating;
    await fs.rm(this.directory, { recursive: true, force: true });
  }

  private async mountsOf(
    { container, env }: ContainerLaunch,
    messageFile: string,
  ): Promise<Mount[]> {
    const etc = join(this.directory, 'etc');
    const usual = [
      ...(await fs.readdir(etc)).map((name) => ({
        source: join(etc, name),
        target: `/etc/${name}`,
      })),
      ...programFolders(SEARCH_PATH),
      { source: join(this.directory, 'shm'), target: '/dev/shm' },
      { source: messageFile, target: container.terminationMessagePath ?? '/dev/termination-log' },
    ];
    const own = await this.volumes.mountsOf(container, env);
    const isReplaced = ({ target }: Mount) =>
      own.some((mount) => resolve('/', mount.target) === target);
    return [...usual.filter((mount) => !isReplaced(mount)), ...own];
  }
}

async function filesOf(image: LocalImage | undefined): Promise<Mount[]> {
  if (!image) return [];
  return (await fs.readdir(image.root)).map((name) => ({
    source: join(image.root, name),
    target: `/${name}`,
    readOnly: true,
  }));
}

async function withMessage(
  exit: Exit,
  { container, log }: ContainerLaunch,
  file: string,
): Promise<Exit> {
  const written = await text(createReadStream(file, { end: MAX_MESSAGE_BYTES - 1 })).catch(
    () => '',
  );
  const usesLog =
    exit.exitCode !== 0 && container.terminationMessagePolicy === 'FallbackToLogsOnError';
  const fallback = usesLog ? log.tail(LOG_FALLBACK.lines, LOG_FALLBACK.bytes) : '';
  return { ...exit, message: written || fallback || undefined };
}
