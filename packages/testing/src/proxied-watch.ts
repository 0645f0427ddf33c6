import type { IncomingMessage, ServerResponse } from 'node:http';
import { createInterface } from 'node:readline';

const EXPIRED = JSON.stringify({
  type: 'ERROR',
  object: { kind: 'Status', code: 410, reason: 'Expired', message: 'too old resource version' },
});

/** One watch on its way through the fault proxy, event by event. */
export class ProxiedWatch {
  readonly ended: Promise<void>;
  private held?: string[];
  private isSilent = false;

  constructor(
    readonly client: string,
    readonly resource: string,
    private readonly fromServer: IncomingMessage,
    private readonly toClient: ServerResponse,
  ) {
    toClient.writeHead(fromServer.statusCode ?? 0, { 'content-type': 'application/json' });
    toClient.flushHeaders();
    createInterface({ input: fromServer })
      .on('line', (line) => this.pass(line))
      .on('error', () => this.drop())
      .on('close', () => this.isSilent || toClient.end());
    this.ended = new Promise<void>((resolve) => {
      if (toClient.destroyed) resolve();
      toClient.on('close', resolve);
    }).then(() => this.silence());
  }

  /** Delays the watch's events. Returns a function that delivers them and returns their number. */
  lag(): () => number {
    const held = (this.held ??= []);
    return () => {
      this.held = undefined;
      return held.splice(0).map((line) => this.pass(line)).length;
    };
  }

  drop(): void {
    if (!this.isSilent) this.toClient.destroy();
  }

  /** Ends the watch with 410 Gone, as the API server does after a compaction. */
  expire(): void {
    if (this.isOpen) this.toClient.end(`${EXPIRED}\n`);
  }

  /** Sends the client nothing more, and does not close its connection. */
  silence(): void {
    this.isSilent = true;
    this.fromServer.destroy();
  }

  private get isOpen(): boolean {
    return !this.isSilent && !this.toClient.writableEnded;
  }

  private pass(line: string): void {
    if (this.held) this.held.push(line);
    else if (this.isOpen) this.toClient.write(`${line}\n`);
  }
}
