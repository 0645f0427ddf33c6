import { PassThrough } from 'node:stream';
import { expect, test } from '@jest/globals';
import { createLogger } from './logger.js';

async function output(isTTY: boolean) {
  const stream = Object.assign(new PassThrough({ encoding: 'utf8' }), { isTTY });
  const logger = createLogger({ stream });
  logger.debug('hidden');
  logger.info('a\n\u001b[2Jb', { uid: 'u' });
  await new Promise((resolve) => setImmediate(resolve));
  return stream.read();
}

test('logs are JSON lines in a pipe', async () => {
  expect(JSON.parse(await output(false))).toEqual({
    level: 'info',
    message: 'a\n\u001b[2Jb',
    uid: 'u',
    timestamp: expect.any(String),
  });
});

test('logs are readable on a terminal, and cannot control it', async () => {
  expect(await output(true)).toMatch(/^\S+Z info {2}a \[2Jb uid="u"\n$/);
});
