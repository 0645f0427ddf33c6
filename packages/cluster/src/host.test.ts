import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { errorLineOf } from './host.js';

test.each([
  ['throw new TypeError("bad", { cause: new Error("inner") })', 'TypeError: bad'],
  ['require("./gone.js")', "Error: Cannot find module './gone.js'"],
  ['require("fs").promises.open("/no/such")', expect.stringMatching(/^Error: ENOENT/)],
  ['console.error("starting\\noperator: missing permission\\n")', 'operator: missing permission'],
  ['console.error(JSON.stringify({ level: "warn", message: "cannot list" }))', 'cannot list'],
  ['', 'it wrote nothing'],
])('the error line of a program that runs `%s` is its cause', (script, words) => {
  const { stderr } = spawnSync(process.execPath, ['-e', `;${script}`], { encoding: 'utf8' });
  expect(errorLineOf(stderr)).toEqual(words);
});
