// Jest's global setup: puts a virtual environment with the pinned packages first on PATH.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const REQUIREMENTS = fileURLToPath(new URL('requirements.txt', import.meta.url));
const PYTHONS = ['python3', 'python3.13', 'python3.12', 'python3.11'];
const IS_SUPPORTED = 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))';
const NAMESPACES = ['--user', '--map-root-user', '--net', '--mount', '--pid', '--fork'];

const works = (command, args, stdio = 'ignore') => spawnSync(command, args, { stdio }).status === 0;

function giveUp(message) {
  console.error(`test:frameworks: ${message}`);
  process.exit(1);
}

function create(folder) {
  const python = PYTHONS.find((name) => works(name, ['-c', IS_SUPPORTED]));
  if (!python) giveUp(`it needs Python 3.11 to 3.13 on PATH, as one of ${PYTHONS.join(', ')}`);
  if (!works(python, ['-m', 'venv', '--clear', folder], 'inherit')) {
    rmSync(folder, { recursive: true, force: true });
    giveUp(`${python} could not make ${folder}. Debian and Ubuntu need the package python3-venv`);
  }
}

export default function installPython() {
  if (!works('unshare', [...NAMESPACES, '--mount-proc', 'true'])) {
    giveUp('it runs Pods as processes, which needs Linux, util-linux and user namespaces');
  }

  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'));
  const folder = join(cache, 'headway', 'frameworks-python');
  const python = join(folder, 'bin', 'python');
  if (!works(python, ['-c', `import pip; ${IS_SUPPORTED}`])) create(folder);

  const wanted = readFileSync(REQUIREMENTS, 'utf8');
  const stamp = join(folder, 'installed.txt');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
    console.error(`Installing the Python packages into ${folder}. They take about 6 GB.`);
    rmSync(stamp, { force: true });
    if (
      !works(
        python,
        ['-m', 'pip', 'install', '--no-compile', '--requirement', REQUIREMENTS],
        'inherit',
      )
    ) {
      giveUp(`pip could not install ${REQUIREMENTS}. Its own message is above`);
    }
    writeFileSync(stamp, wanted);
  }
  process.env.PATH = `${join(folder, 'bin')}${delimiter}${process.env.PATH}`;
}
