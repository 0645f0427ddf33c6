import type { Wait } from '../decision/outcome.js';
import type { Write } from '../decision/plan.js';
import { messageOf } from '../input/user-error.js';
import { backoffDelay } from '../time/backoff.js';
import { sleep } from '../time/clock.js';
import type { Runtime } from './runtime.js';

export type ActWrite = Extract<Write, { verb: 'act' }>;

interface Run {
  busy: boolean;
  failures: number;
  wait?: Wait;
}

/**
 * One object's calls to outside systems. They run beside its passes, so a slow one holds no worker.
 */
export class Actions {
  private readonly runs = new Map<string, Run>();

  constructor(
    private readonly runtime: Runtime,
    private readonly wake: () => void,
  ) {}

  /**
   * Returns the planned actions that are neither running nor backing off, and forgets those no
   * longer planned.
   */
  due(planned: readonly ActWrite[]): ActWrite[] {
    for (const [description, { busy }] of this.runs) {
      if (!busy && !planned.some(({ action }) => action.description === description))
        this.runs.delete(description);
    }
    return planned.filter(({ action }) => !this.runs.get(action.description)?.busy);
  }

  waitOf(planned: readonly ActWrite[]): Wait | undefined {
    return planned.map(({ action }) => this.runs.get(action.description)?.wait).find(Boolean);
  }

  async start({ action, refusedAs = 'ActionFailed' }: ActWrite, onDone: () => void): Promise<void> {
    const { clock, poller, signal, checkLeader } = this.runtime;
    const { source, question, description } = action;
    const run = this.runs.get(description) ?? { busy: true, failures: 0 };
    this.runs.set(description, Object.assign(run, { busy: true }));
    try {
      checkLeader();
      await poller.call(source, (call) => action.run(call));
      Object.assign(run, { failures: 0, wait: undefined });
      onDone();
    } catch (error) {
      run.failures++;
      run.wait = { reason: refusedAs, message: `cannot ${description}: ${messageOf(error)}` };
    }
    if (signal.aborted) return;
    poller.read(source, question, clock.now());
    this.wake();
    // An action may take effect late, so do not repeat it until a poll could have shown its effect.
    await sleep(
      clock,
      Math.max(source.intervalMs, run.failures && backoffDelay(run.failures)),
      signal,
    );
    run.busy = false;
    this.wake();
  }
}
