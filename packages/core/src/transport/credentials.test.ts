import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { VirtualClock } from '../time/virtual-clock.fixture.js';
import { Credentials } from './credentials.js';

let folder, credentials, clock;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'headway-plugin-'))));
afterEach(() => {
  credentials.close();
  rmSync(folder, { recursive: true });
});

const runs = () =>
  existsSync(join(folder, 'runs')) ? readFileSync(join(folder, 'runs')).length : 0;
const answer = (status) => writeFileSync(join(folder, 'answer'), JSON.stringify({ status }));

/** Starts a plugin that waits for `answer`, as one does for a person to log in. */
async function startLogin() {
  const script = 'cd "$0"; printf . >> runs; until [ -s answer ]; do sleep 0.02; done; cat answer';
  const user = { exec: { command: 'sh', args: ['-c', script, folder] } };
  const config = { cluster: { server: 'https://127.0.0.1:1' }, user };
  clock = new VirtualClock();
  credentials = new Credentials(config, async () => config, clock);
  const outcome = credentials.get().catch((error) => error);
  while (runs() === 0) await sleep(5);
  return { outcome };
}

test('a login may take minutes, is asked for once, and lasts until it expires', async () => {
  const { outcome } = await startLogin();
  await clock.advance(300_000);
  const second = credentials.get();
  answer({ token: 'a', expirationTimestamp: new Date(clock.now() + 120_000).toISOString() });
  for (const { headers } of [await outcome, await second])
    expect(headers).toEqual({ Authorization: 'Bearer a' });
  await clock.advance(60_000);
  await credentials.get();
  expect(runs()).toBe(1);

  answer({ token: 'b' });
  for (const ms of [60_000, 86_400_000]) {
    await clock.advance(ms);
    expect([(await credentials.get()).headers.Authorization, runs()]).toEqual(['Bearer b', 2]);
  }
});

test('a plugin that hangs is given up on, and run again', async () => {
  const { outcome } = await startLogin();
  await clock.advance(900_000);
  expect((await outcome).message).toBe('cannot get credentials: no answer within 900 s');
  answer({ token: 'a' });
  expect((await credentials.get()).headers.Authorization).toBe('Bearer a');
});
