import type { Container } from '@headway-k8s/core';
import { normal, routine, warning, type RecordEvent } from './event-recorder.js';
import { CannotStart } from './runtime.js';
import type { LiveScript } from './script.js';
import { backoffSeconds, type Wakeups } from './timers.js';

const cannotPull = (reason: string, message: string) => new CannotStart(reason, message, reason);

/**
 * Simulates one Pod's image pulls. Nothing is fetched: an image is present unless a script says
 * not.
 */
export class ImagePuller {
  private readonly pulled = new Set<string>();
  private readonly failed = new Map<string, { failures: number; retryAt: number }>();

  constructor(
    private readonly script: LiveScript,
    private readonly wakeups: Wakeups,
  ) {}

  /** Resolves once the image is present, or the pull is cancelled. */
  async ensure(
    container: Container,
    record: RecordEvent,
    isCancelled: () => boolean,
  ): Promise<void> {
    const { image = '', imagePullPolicy } = container;
    const name = JSON.stringify(image);
    const invalid = imageNameError(image);
    if (invalid) {
      const message = `Failed to apply default image tag ${name}: couldn't parse image name ${name}: ${invalid}`;
      record(warning('InspectFailed', message));
      throw cannotPull('InvalidImageName', message);
    }

    const { pullFor, pullError } = this.script.of(container);
    const isScripted = pullFor !== undefined || pullError !== undefined;
    const isPresent = this.pulled.has(image) || !(isScripted || this.failed.has(image));
    if (isPresent && imagePullPolicy !== 'Always') {
      this.pulled.add(image);
      record(routine('Pulled', `Container image ${name} already present on machine`));
      return;
    }
    if (imagePullPolicy === 'Never' && isScripted) {
      const message = `Container image ${name} is not present with pull policy of Never`;
      record(warning('ErrImageNeverPull', message));
      throw cannotPull('ErrImageNeverPull', message);
    }
    const { failures = 0, retryAt = 0 } = this.failed.get(image) ?? {};
    if (pullError && Date.now() < retryAt) {
      const message = `Back-off pulling image ${name}`;
      record(normal('BackOff', message));
      throw cannotPull('ImagePullBackOff', `${message}: ErrImagePull: ${pullError}`);
    }

    const event = isScripted ? normal : routine;
    const startedAt = Date.now();
    record(event('Pulling', `Pulling image ${name}`));
    const takes = () => (isPresent || isCancelled() ? 0 : (this.script.of(container).pullFor ?? 0));
    await this.wakeups.until(() => startedAt + takes());
    if (isCancelled()) return;

    const error = this.script.of(container).pullError;
    if (error) {
      const retryAt = Date.now() + backoffSeconds(failures + 1) * 1000;
      this.failed.set(image, { failures: failures + 1, retryAt });
      record(warning('Failed', `Failed to pull image ${name}: ${error}`));
      throw cannotPull('ErrImagePull', error);
    }
    this.pulled.add(image);
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    record(event('Pulled', `Successfully pulled image ${name} in ${seconds}s`));
  }
}

const LABEL = '[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?';
const HOST = new RegExp(`^(?:${LABEL}(?:\\.${LABEL})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?$`);
const COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const PARTS = /^(.*?)(?::\w[\w.-]{0,127})?(?:@sha(?:256:[a-f0-9]{64}|512:[a-f0-9]{128}))?$/s;
const MAX_PATH_LENGTH = 255;

/** The kubelet's error for a malformed image name, or undefined for a valid name. */
export function imageNameError(image: string): string | undefined {
  const [first = '', ...rest] = (PARTS.exec(image)?.[1] ?? '').split('/');
  const hasHost = rest.length > 0 && HOST.test(first);
  const components = hasHost ? rest : [first, ...rest];
  const path = components.join('/');
  if (path !== path.toLowerCase()) {
    return `invalid reference format: repository name (${path}) must be lowercase`;
  }
  const isValid = path.length <= MAX_PATH_LENGTH && components.every((one) => COMPONENT.test(one));
  return isValid ? undefined : 'invalid reference format';
}
