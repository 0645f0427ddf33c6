import type { Container } from '@headway-k8s/core';
import { backoffSeconds } from './backoff.js';
import { normal, routine, warning, type RecordEvent } from './event-recorder.js';
import { imageNameError } from './image-name.js';
import { CannotStart } from './runtime.js';
import type { LiveScript } from './script.js';
import type { Wakeups } from './timers.js';

const cannotPull = (reason: string, message: string) => new CannotStart(reason, message, reason);

/** Reports on one Pod's images. Nothing is fetched: an image is there unless a script says not. */
export class ImagePuller {
  private readonly pulled = new Set<string>();
  private readonly failed = new Map<string, { failures: number; retryAt: number }>();

  constructor(
    private readonly script: LiveScript,
    private readonly wakeups: Wakeups,
  ) {}

  /** Resolves once the image is there, or the pull has been given up. */
  async ensure(container: Container, record: RecordEvent, isGivenUp: () => boolean): Promise<void> {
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
    const takes = () => (isPresent || isGivenUp() ? 0 : (this.script.of(container).pullFor ?? 0));
    await this.wakeups.until(() => startedAt + takes());
    if (isGivenUp()) return;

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
