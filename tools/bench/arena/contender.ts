export interface Running {
  readonly pid: Promise<number>;
  readonly exited: Promise<unknown>;
  /** Ours alone has it. */
  readonly metricsUrl?: string;
  stop(signal?: NodeJS.Signals): Promise<unknown>;
}

/** One operator's process. */
export class Contender {
  pid = 0;
  /** How long its last start took, until it was ready. */
  startMs = 0;
  private running?: Running;

  constructor(
    private readonly launch: () => Promise<Running>,
    private readonly onCrash: (error: Error) => void,
  ) {}

  async start() {
    const startedAt = performance.now();
    const running = (this.running = await this.launch());
    this.startMs = performance.now() - startedAt;
    this.pid = await running.pid;
    void running.exited.then((code) => {
      if (this.running === running) this.onCrash(new Error(`the operator ended with ${code}`));
    });
  }

  get metricsUrl() {
    return this.running?.metricsUrl;
  }

  async stop(signal?: NodeJS.Signals) {
    const { running } = this;
    this.running = undefined;
    await running?.stop(signal);
  }
}
