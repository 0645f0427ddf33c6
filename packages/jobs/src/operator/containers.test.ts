import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { stoppableScript } from './containers.js';

test.each(['sh', 'bash'])('%s handles SIGTERM itself, while a command runs', async (shell) => {
  const child = spawn(shell, ['-c', stoppableScript('echo up; sleep 600')], { detached: true });
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  const ending = await once(child, 'exit');
  // In a container, the rest end with process 1.
  process.kill(-child.pid, 'SIGKILL');
  expect(ending).toEqual([143, null]);
});

test.each([
  ['exit "$1"', 7],
  ['false; true # a comment', 1],
  ['true', 0],
])('the script %j keeps its arguments, its options and its exit code', (script, status) => {
  expect(spawnSync('sh', ['-ce', stoppableScript(script), 'name', '7']).status).toBe(status);
});
