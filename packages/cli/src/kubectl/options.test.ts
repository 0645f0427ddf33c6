import { expect, test } from '@jest/globals';
import { commandFirst } from './options.js';

test.each([
  ['jobs -n team', 'jobs -n team'],
  ['-n team jobs -w', 'jobs -n team -w'],
  [
    '--context=prod -nteam --kubeconfig jobs why a/b',
    'why --context=prod -nteam --kubeconfig jobs a/b',
  ],
  ['--namespace team', '--namespace team'],
  ['--help jobs', '--help jobs'],
])('"%s" is read as "%s"', (typed, read) => {
  expect(commandFirst(typed.split(' ')).join(' ')).toBe(read);
});
