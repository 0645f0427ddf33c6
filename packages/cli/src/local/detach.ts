import { spawn } from 'node:child_process';
import { UserError } from '@headway-k8s/core/runtime';
import type { Say, Tone } from '../terminal/screen.js';

const IS_DETACHED = 'HEADWAY_DETACHED';

type News =
  | { readonly text: string; readonly tone?: Tone }
  | { readonly ready: string }
  | { readonly failure: string };

/** Runs this same command in the background, and gives what it has to say once it is ready. */
export function detach(self: string, say: Say, signal: AbortSignal): Promise<string> {
  const child = spawn(process.execPath, [self, ...process.argv.slice(2)], {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    env: { ...process.env, [IS_DETACHED]: '1' },
  });
  signal.addEventListener('abort', () => child.kill());

  return new Promise((resolve, reject) => {
    let failure = 'the background process ended before the cluster was ready';
    child.on('message', (news: News) => {
      if ('text' in news) say(news.text, news.tone);
      else if ('failure' in news) failure = news.failure;
      else resolve(news.ready);
    });
    child.on('error', reject);
    child.on('exit', () =>
      reject(signal.aborted ? (signal.reason as Error) : new UserError(failure)),
    );
  });
}

/** In the background process, the channel to the command that started it. */
export function starter(onAbandoned: () => void) {
  if (!process.env[IS_DETACHED] || !process.send) return undefined;
  // Errors are ignored, since the starting command exits once the cluster is ready.
  const send = (news: News) =>
    new Promise((resolve) => process.send?.(news, undefined, undefined, resolve));
  process.on('disconnect', onAbandoned);
  if (!process.connected) onAbandoned();

  return {
    say: (text: string, tone?: Tone) => void send({ text, tone }),
    fail: (failure: string) => send({ failure }),
    ready(ready: string): void {
      process.off('disconnect', onAbandoned);
      void send({ ready });
    },
  };
}
