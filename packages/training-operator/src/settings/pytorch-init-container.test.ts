import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { settingsWith } from '../jobs.fixture.js';

const SERVER = 'Server:\t\t10.96.0.10\nAddress:\t10.96.0.10:53\n\n';
const FOUND = 'Name:\tj-master-0.team.svc.example\nAddress: 10.244.0.23\n\n';
const NOT_FOUND = "** server can't find j-master-0.svc.example: NXDOMAIN\n";

/** What each tool prints and exits with, before and after the name exists. */
const TOOLS = {
  getent: { program: 'getent', before: ['', 2], after: ['10.244.0.23 j-master-0\n', 0] },
  "BIND's nslookup": {
    program: 'nslookup',
    before: [SERVER + NOT_FOUND, 1],
    after: [SERVER + FOUND, 0],
  },
  // It asks for every suffix of the search path, and fails if any is unknown.
  "BusyBox's nslookup": {
    program: 'nslookup',
    before: [SERVER + NOT_FOUND, 1],
    after: [SERVER + FOUND + NOT_FOUND, 1],
  },
};

/** Runs the init container's command with nothing on its PATH but `sleep` and one look-up tool. */
function run(tool: string, succeedsOnTry: number) {
  const folder = mkdtempSync(join(tmpdir(), 'headway-init-'));
  const calls = join(folder, 'calls');
  const write = (name, body) =>
    writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const reply = ([text, code]) => `printf %s "${text}"; exit ${code}`;
  const { program, before, after } = TOOLS[tool];
  write('sleep', 'true');
  write(
    program,
    `echo "$*" >> "${calls}"; n=0; while read -r _; do n=$((n + 1)); done < "${calls}"
    if [ $n -ge ${succeedsOnTry} ]; then ${reply(after)}; else ${reply(before)}; fi`,
  );
  const [{ command }] = settingsWith({ 'pytorch-init-container-max-tries': ['3'] }).waitForMaster(
    'j-master-0',
  );
  const { status } = spawnSync('/bin/sh', command.slice(1), { env: { PATH: folder } });
  const asked = readFileSync(calls, 'utf8').trim().split('\n');
  rmSync(folder, { recursive: true });
  return [status, asked];
}

test.each([
  ['getent', 2, 0, Array(2).fill('hosts j-master-0')],
  ["BIND's nslookup", 3, 0, Array(3).fill('j-master-0')],
  ["BIND's nslookup", 4, 1, Array(3).fill('j-master-0')],
  ["BusyBox's nslookup", 2, 0, Array(2).fill('j-master-0')],
  ["BusyBox's nslookup", 4, 1, Array(3).fill('j-master-0')],
])('with only %s, answering on try %i of 3, it exits %i', (tool, succeedsOnTry, ...expected) => {
  expect(run(tool, succeedsOnTry)).toEqual(expected);
});

const withTemplate = (text) =>
  settingsWith({
    'pytorch-init-container-template-file': [text],
    'pytorch-init-container-image': ['mine:1'],
  });

test("an administrator's template replaces it", () => {
  const template =
    '- name: own\r\n  image: {{.InitContainerImage}}\r\n  command: [wait, "{{ .MasterAddr }}", "{{.MaxTries}}"]\r\n';
  expect(withTemplate(template).waitForMaster('j-master-0')).toEqual([
    { name: 'own', image: 'mine:1', command: ['wait', 'j-master-0', '100'] },
  ]);
});

test.each([
  ['- name: {{if .MaxTries}}a{{end}}', '{{if .MaxTries}} is not one of'],
  ['name: own', 'expected a list of containers'],
  ['- [', 'sufficiently indented'],
])('the template %j is refused', (template, message) => {
  expect(withTemplate(template).errors).toEqual([
    { field: '--pytorch-init-container-template-file', message: expect.stringContaining(message) },
  ]);
});
