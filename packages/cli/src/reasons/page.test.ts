import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { adviceFor, listedAs } from './catalogue.js';
import { PAGE, reconcile, troubleshootingPage } from './page.js';
import { mentionsIn } from './scan.js';

const ts = createRequire(import.meta.url)('typescript');
const ROOT = fileURLToPath(new URL('../../../..', import.meta.url));

const WAITING = 'export function waiting(reason: string, message: string) {}';
const scan = (text, other = '') =>
  mentionsIn(
    ts,
    new Map([
      ['packages/core/src/outcome.ts', `${WAITING}\n${other}`],
      ['packages/ray-operator/src/a.ts', `import { waiting, SHARED } from 'core';\n${text}`],
    ]),
  );

test(`${PAGE} is current; if not, run \`npm run generate\``, () => {
  expect(readFileSync(join(ROOT, PAGE), 'utf8')).toBe(troubleshootingPage(ts, ROOT));
});

test.each([
  ["waiting('A', 'Words.')", ['A']],
  ["waiting(a ? 'A' : (b ?? 'B'), m); const b = c && 'C'", ['A', 'C', 'B']],
  ["const wait = { reason: 'A', message }", ['A']],
  ["create(Pod, pod, { refusedAs: 'A' })", ['A']],
  ["const reason = 'A'; waiting(reason, m)", ['A']],
  ["function f({ reason = 'A' }, refusedAs = 'B') {}", ['A', 'B']],
  ["const says = (m, reason) => waiting(reason, m); says('Words', 'A')", ['A']],
  ["class S { fail(reason) {} } s.fail('A')", ['A']],
  ["wait.reason = 'A'", ['A']],
  ["const BY_STATE = { a: 'A', b: 'B' }; waiting(BY_STATE[state], m)", ['A', 'B']],
  ["const ALL = ['A', 'B'] as const; const reason = ALL.find(fits)", ['A', 'B']],
  ["function f() { const a = 'A'; } function g() { const a = 'B'; waiting(a, m); }", ['B']],
  ["waiting(a.reason === 'A' ? a.reason : 'B', m)", ['A', 'B']],
  ['waiting(SHARED, m)', ['Shared']],
  ['waiting(`${kind}Lost`, m)', ['`${kind}Lost`']],
  ['waiting(pick(), m)', ['pick()']],
  ['waiting(other.reason, m)', []],
  ["announce({ type: 'Warning', reason: 'A' }); if (reason === 'B') log('C')", []],
])('the reasons in %s are %j', (text, expected) => {
  const found = scan(text, "export const SHARED = 'Shared';");
  expect(found.map((mention) => mention.text)).toEqual(expected);
});

test.each([
  ["waiting('BrandNew', m)", 'packages/ray-operator/src/a.ts:2: add BrandNew to catalogue.ts'],
  ['waiting(`${kind}Lost`, m)', 'a.ts:2: add `${kind}Lost` to COMPUTED'],
  ["waiting('PodFailed', m)", 'NameTaken is no longer in the source'],
  ["waiting('PodFailed', m)", 'queue-operator OutOfSync is no longer in the source'],
])('with %s alone, the catalogue is refused: %s', (text, fault) => {
  expect(reconcile(scan(text)).faults).toContainEqual(expect.stringContaining(fault));
});

test('who says a reason follows from where it is written', () => {
  const { speakers } = reconcile(scan("waiting('FailedToCreateX', m)", "waiting('Forbidden', m)"));
  expect([...speakers.get('FailedToCreate…')]).toEqual(['Ray']);
  expect(speakers.get('Forbidden').size).toBe(4);
});

test.each([
  ['NameTaken', 'NameTaken'],
  ['FailedToCreateWorkerPod', 'FailedToCreate…'],
  ['FailedToStop', 'FailedToStop'],
  ['Unheard', undefined],
  ['constructor', undefined],
])('%s is listed as %s', (reason, name) => expect(listedAs(reason)).toBe(name));

test('advice is plain text for a terminal', () => {
  expect(adviceFor('Stopped')).toBe('Set its stopPolicy to None.');
});
