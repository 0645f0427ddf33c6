import { keyOf, type KubeObject } from '../objects/object.js';
import type { Runtime } from './runtime.js';

export interface LoggedWait {
  readonly reason: string;
  readonly message: string;
  readonly since: number;
  readonly quiet?: boolean;
}

/** Logs the start and the end of each of one object's waits, so that they outlive it. */
export class WaitLog {
  current: LoggedWait | undefined;
  private about: object = {};

  constructor(private readonly runtime: Pick<Runtime, 'logger' | 'clock'>) {}

  /** Gives whether it is another wait than before. */
  enter({ kind, metadata }: KubeObject, wait: LoggedWait | undefined): boolean {
    if (wait?.reason === this.current?.reason) return false;
    this.end();
    if (!wait) return false;
    this.current = wait;
    this.about = { kind, key: keyOf(metadata), uid: metadata.uid, reason: wait.reason };
    this.runtime.logger[wait.quiet ? 'info' : 'warn'](`waiting: ${wait.message}`, {
      ...this.about,
    });
    return true;
  }

  end(): void {
    if (!this.current) return;
    const seconds = Math.round((this.runtime.clock.now() - this.current.since) / 1000);
    this.runtime.logger.info('wait ended', { ...this.about, seconds });
    this.current = undefined;
  }
}
