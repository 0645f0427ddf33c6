import { expect, jest, test } from '@jest/globals';
import { withProgress } from './progress.js';

async function shown(isTTY, takesMs) {
  jest.useFakeTimers();
  process.env.TERM = 'xterm';
  let text = '';
  const err = { isTTY, columns: 80, rows: 24, write: (more) => (text += more) };
  const read = new Promise((resolve) => setTimeout(resolve, takesMs, 'answer'));
  const answer = withProgress(err, { objectsListed: () => 12_500 }, read);
  await jest.advanceTimersByTimeAsync(takesMs);
  expect([await answer, jest.getTimerCount()]).toEqual(['answer', 0]);
  return text;
}

test('a read of over a second shows its progress, which is erased before the answer', async () => {
  const [, after] = (await shown(true, 1100)).split('Reading the cluster… 12,500 objects so far');
  expect(after).toContain('\u001b[2K');
});

test.each([
  ['a quick read', true, 900],
  ['a pipe', false, 5000],
])('%s gets no progress', async (_, isTTY, takesMs) => {
  expect(await shown(isTTY, takesMs)).toBe('');
});
