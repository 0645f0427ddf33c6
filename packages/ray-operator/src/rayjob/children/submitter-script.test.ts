import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { submitterScript } from './submitter-script.js';

/** What a kubelet does to a container's arguments, with every variable defined. */
const expand = (text) =>
  text.replace(/\$\$|\$\(\w+\)/g, (found) => (found === '$$' ? '$' : 'EXPANDED'));

/** Runs the script in bash, and gives the arguments of each call of `ray`. `statuses` are its answers. */
function callsOf(submission, statuses = ['absent', 'done']) {
  const stubs = `
    python() { :; }; sleep() { :; }
    exec 4< <(printf '%s\\n' ${statuses.join(' ')})
    ray() {
      printf '%s\\0' "$@" END >&3
      [ "$2" = status ] || return 0
      read -r status <&4
      case $status in absent | silent) echo Traceback; return 1 ;; esac
      echo "Status for job 'x': $status"
    }
    exec 3>&1 >/dev/null
  `;
  const script = submitterScript({
    dashboard: 'head:8265',
    id: 'job-1',
    mayRestart: true,
    ...submission,
  });
  const output = execFileSync('bash', ['-ce', stubs + expand(script)], { encoding: 'utf8' });
  return output
    .split('END\0')
    .slice(0, -1)
    .map((call) => call.split('\0').slice(1, -1));
}
const verbsOf = (...given) =>
  callsOf(...given)
    .map(([verb]) => verb)
    .join(' ');
const request = { entrypoint: 'python a.py' };

test.each([
  ['a first run submits', { request }, ['absent', 'done'], 'status submit logs status'],
  ['a second run picks the job up', { request }, ['RUNNING', 'done'], 'status logs status'],
  [
    'a broken log stream is opened again',
    { request },
    ['RUNNING', 'RUNNING', 'done'],
    'status logs status logs status',
  ],
  [
    'a status that cannot be had is asked for again',
    { request },
    ['RUNNING', 'silent', 'RUNNING', 'done'],
    'status logs status status logs status',
  ],
  ['a replacement never submits', {}, ['done'], 'logs status'],
  ['a sidecar submits and waits', { request, mayRestart: false }, [], 'submit'],
])('%s', (_, submission, statuses, verbs) => {
  expect(verbsOf(submission, statuses)).toBe(verbs);
});

test('a submitter that cannot learn how the job is doing fails', () => {
  expect(() => callsOf({ request }, ['RUNNING', ...Array(5).fill('silent')])).toThrow(
    expect.objectContaining({ status: 1 }),
  );
});

test('the entrypoint is shell text, and a comment at its end hides nothing', () => {
  const calls = callsOf({
    request: { entrypoint: ' python "a b.py" $((1 + 1)) # note\n', entrypoint_num_gpus: 0.5 },
  });
  expect(calls[1].join('|')).toBe(
    'submit|--address|http://head:8265|--no-wait|--submission-id|job-1|--entrypoint-num-gpus|0.500000|--|python|a b.py|2',
  );
  expect(calls).toHaveLength(4);
});

/** How `ray job submit` joins its arguments: Python's `list2cmdline`, and its `shlex.join`. */
const JOINS = {
  'Ray 2.52': (word) => {
    const escaped = word.replace(/(\\*)"/g, '$1$1\\"');
    return /[ \t]/.test(word) ? `"${escaped.replace(/\\+$/, '$&$&')}"` : escaped;
  },
  'Ray 2.61': (word) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`,
};

test.each([
  'echo --all && echo --epochs 3',
  'true&&pwd',
  `echo "a  b" | tr a c; echo 'it is' # a note`,
  'echo one\necho two >&1',
  'for i in 1 2; do echo "$i" \'$i\' `echo x` $(echo y) \\\\; done',
  '(cd / && pwd)',
])('Ray runs all of %j', (entrypoint) => {
  const calls = callsOf({ request: { entrypoint } });
  const words = calls[1].slice(calls[1].indexOf('--') + 1);
  const run = (shell, text) => execFileSync(shell, ['-c', text], { encoding: 'utf8' });
  for (const quote of Object.values(JOINS))
    expect(run('sh', words.map(quote).join(' '))).toBe(run('bash', entrypoint));
});

test.each([`sh -c 'a && b'`, 'python "a;b" c\\;d \\\n  --e # f | g'])(
  'the single command %j is not wrapped',
  (entrypoint) => expect(callsOf({ request: { entrypoint } })[1]).not.toContain('bash'),
);

test('any other text reaches Ray as it was written', () => {
  const pieces = [
    "'",
    '"',
    '$',
    '$$',
    '$(A)',
    '`id`',
    '\\',
    '\n',
    ' ',
    '!',
    ';',
    '*',
    'ü',
    '${B}',
    '#',
    '&',
  ];
  let seed = 7;
  const pick = () => pieces[(seed = (seed * 48_271) % 2_147_483_647) % pieces.length];
  for (let run = 0; run < 40; run++) {
    const text = Array.from({ length: 8 }, pick).join('');
    const metadata = { [text]: text };
    const runtime_env = { env_vars: { A: text } };
    const [, submit] = callsOf({ id: `a${text}`, request: { ...request, metadata, runtime_env } });
    const after = (option) => submit[submit.indexOf(option) + 1];
    expect(JSON.parse(after('--metadata-json'))).toEqual(metadata);
    expect(JSON.parse(after('--runtime-env-json'))).toEqual(runtime_env);
    expect(after('--submission-id')).toBe(`a${text}`);
  }
});
