import { execFile, spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import { eventually } from '@headway-k8s/testing';
import { container, podsOn, PROTOCOLS, shell } from './pods.fixture.js';

/** Far more than the 64 KiB at which SPDY's flow control would stop. */
const BULK = randomBytes(3 * 2 ** 20);
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');

// It listens on the Pod's loopback alone, speaks first, and ends only after its client has.
const ECHO = `net.createServer({ allowHalfOpen: true }, (socket) => {
  socket.on('error', () => {}).write('hello ');
  socket.pipe(socket);
}).listen(7000, '127.0.0.1', () => console.log('listening'))`;

export function streamingScenarios(cluster) {
  const pods = podsOn(cluster);
  let made;
  const target = () =>
    (made ??= (async () => {
      const env = [{ name: 'a.b', value: "it's $HOME" }];
      await pods.create('target', {
        containers: [
          container('main', { command: [process.execPath, '-e', ECHO], env, workingDir: '/tmp' }),
          shell('done', 'true'),
        ],
      });
      await pods.reaches('target', {
        containerStatuses: [{ state: { terminated: {} } }, { ready: true }],
      });
      await eventually(async () =>
        expect(await pods.kubectl('logs', 'target')).toBe('listening\n'),
      );
    })());

  describe.each(PROTOCOLS)('over %s', (protocol, settings) => {
    const env = { ...process.env, ...settings };
    async function start(...args) {
      await target();
      return spawn(cluster().kubectl, [...pods.kubectlFlags(), ...args], { env });
    }
    async function exec(flags, argv, input = '') {
      const child = await start('exec', 'target', '-c', 'main', ...flags, '--', ...argv);
      child.stdin.on('error', () => undefined).end(input);
      const all = [buffer(child.stdout), text(child.stderr), once(child, 'exit')];
      const [bytes, stderr, [code]] = await Promise.all(all);
      return { bytes, stdout: bytes.toString(), stderr, code };
    }
    async function forward(port, use) {
      const child = await start('port-forward', '--address=127.0.0.1', 'target', `:${port}`);
      try {
        const [line] = await once(child.stdout, 'data');
        child.stdout.resume();
        const local = Number(/127\.0\.0\.1:(\d+)/.exec(line)[1]);
        await use(() => connect({ host: '127.0.0.1', port: local, allowHalfOpen: true }), child);
      } finally {
        child.kill();
      }
    }

    test.concurrent('exec runs in the container, with its output apart and its exit code', async () => {
      const script = 'hostname; pwd; cat /dev/stdin; printf %s "$1" >/dev/stderr; exit 7';
      const word = `a 'b' "$(c)" & d=%20\n`;
      const { stdout, stderr, code } = await exec(['-i'], ['sh', '-c', script, 'sh', word], 'in');
      expect({ stdout, stderr, code }).toEqual({
        stdout: 'target\n/tmp\nin',
        stderr: `${word}command terminated with exit code 7\n`,
        code: 7,
      });
      // Its log says which protocol it took, and would otherwise fall back in silence.
      const verbose = await exec(['-v=7'], ['printenv', 'a.b']);
      expect(verbose).toMatchObject({ stdout: "it's $HOME\n", code: 0 });
      expect(/Sec-Websocket-Protocol/i.test(verbose.stderr)).toBe(protocol === 'WebSockets');
      expect(/X-Stream-Protocol-Version/i.test(verbose.stderr)).toBe(protocol === 'SPDY');
    });

    test.concurrent('exec carries megabytes both ways, and ends though its input is unread', async () => {
      const { bytes, code } = await exec(['-i'], ['cat'], BULK);
      expect([digest(bytes), code]).toEqual([digest(BULK), 0]);
      expect(await exec(['-i'], ['sh', '-c', 'kill -9 $$'], BULK)).toMatchObject({ code: 137 });
    });

    test.concurrent('exec names a missing program, a container that has ended, and attach', async () => {
      expect(await exec([], ['no-such-program'])).toMatchObject({
        code: 127,
        stderr: expect.stringContaining('"no-such-program": executable file not found'),
      });
      expect((await exec(['-c', 'done'], ['true'])).stderr).toContain(
        'container "done" in pod "target" is not running',
      );
      expect(await text((await start('attach', 'target')).stderr)).toContain(
        'not this request for /attach',
      );
    });

    test.concurrent('exec kills its command when the client goes, but not what it left behind', async () => {
      const isAlive = async (pid) => (await exec([], ['sh', '-c', `kill -0 ${pid}`])).code === 0;
      const left = await exec([], ['sh', '-c', 'sleep 600 >/dev/null 2>&1 & echo $!']);
      const child = await start('exec', 'target', '--', 'sh', '-c', 'echo $$; exec sleep 600');
      const pid = Number((await once(child.stdout, 'data'))[0]);
      expect(await isAlive(pid)).toBe(true);
      child.kill('SIGKILL');
      // The container's process 1 may not have reaped it yet.
      await eventually(async () =>
        expect((await exec([], ['cat', `/proc/${pid}/cmdline`])).stdout).toBe(''),
      );
      expect(await isAlive(Number(left.stdout))).toBe(true);
    });

    test.concurrent("exec gives a TTY of the size of the client's", async () => {
      await target();
      const inside =
        'until [ "$(stty size)" = "31 97" ]; do sleep 0.1; done; echo "$TERM on $(tty)"; exit 5';
      const argv = [
        cluster().kubectl,
        ...pods.kubectlFlags(),
        'exec',
        '-it',
        'target',
        '--',
        'sh',
        '-c',
        inside,
      ];
      // `script` gives kubectl a terminal of its own.
      const line = `stty rows 31 cols 97; exec ${argv.map((_, index) => `"$WORD${index}"`).join(' ')}`;
      const words = Object.fromEntries(argv.map((word, index) => [`WORD${index}`, word]));
      const child = execFile('script', ['-qec', line, '/dev/null'], {
        env: { ...env, ...words, SHELL: '/bin/sh' },
      });
      const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
      expect({ output, code }).toEqual({
        output: expect.stringMatching(/xterm on \/dev\/pts\/\d+\r/),
        code: 5,
      });
    });

    test.concurrent("port-forward carries several connections to the Pod's loopback", () =>
      forward(7000, async (dial) => {
        const broken = dial();
        await once(broken, 'data');
        broken.resetAndDestroy();
        const sent = [BULK, Buffer.from('small'), Buffer.alloc(0)];
        const received = await Promise.all(sent.map((bytes) => buffer(dial().end(bytes))));
        expect(received.map(digest)).toEqual(
          sent.map((bytes) => digest(Buffer.concat([Buffer.from('hello '), bytes]))),
        );
      }));

    test.concurrent('port-forward says that nothing listens', () =>
      forward(7001, async (dial, child) => {
        const socket = dial().on('error', () => undefined);
        expect(await text(child.stderr)).toMatch(
          /error forwarding port 7001: connect ECONNREFUSED/,
        );
        socket.destroy();
      }));
  });
}
