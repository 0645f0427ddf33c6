// A Jest environment that puts Python, with the packages of one file of `requirements/`, first on PATH.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { TestEnvironment } from 'jest-environment-node';

const PYTHONS = ['python3', 'python3.13', 'python3.12', 'python3.11'];
const IS_SUPPORTED = 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))';
const NAMESPACES = ['--user', '--map-root-user', '--net', '--mount', '--pid', '--fork'];

const works = (command, args, stdio = 'ignore') => spawnSync(command, args, { stdio }).status === 0;

function giveUp(message) {
  throw new Error(`test:frameworks: ${message}`);
}

function create(folder) {
  const python = PYTHONS.find((name) => works(name, ['-c', IS_SUPPORTED]));
  if (!python) giveUp(`it needs Python 3.11 to 3.13 on PATH, as one of ${PYTHONS.join(', ')}`);
  if (!works(python, ['-m', 'venv', '--clear', folder], 'inherit')) {
    rmSync(folder, { recursive: true, force: true });
    giveUp(`${python} could not make ${folder}. Debian and Ubuntu need the package python3-venv`);
  }
}

/** Gives the folder of its programs. */
function installPython(name) {
  if (!works('unshare', [...NAMESPACES, '--mount-proc', 'true'])) {
    giveUp('it runs Pods as processes, which needs Linux, util-linux and user namespaces');
  }

  const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'));
  const folder = join(cache, 'headway', `python-${name}`);
  const python = join(folder, 'bin', 'python');
  if (!works(python, ['-c', `import pip; ${IS_SUPPORTED}`])) create(folder);

  const requirements = fileURLToPath(new URL(`requirements/${name}.txt`, import.meta.url));
  const wanted = readFileSync(requirements, 'utf8');
  const stamp = join(folder, 'installed.txt');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== wanted) {
    console.error(`Installing the Python packages into ${folder}.`);
    rmSync(stamp, { force: true });
    if (
      !works(
        python,
        ['-m', 'pip', 'install', '--no-compile', '--requirement', requirements],
        'inherit',
      )
    ) {
      giveUp(`pip could not install ${requirements}. Its own message is above`);
    }
    writeFileSync(stamp, wanted);
  }
  return join(folder, 'bin');
}

const { PATH } = process.env;

export default class PythonEnvironment extends TestEnvironment {
  constructor(config, context) {
    const programs = installPython(config.projectConfig.displayName.name);
    // Set first, as the tests get a copy of it, and what they spawn gets the original.
    process.env.PATH = `${programs}${delimiter}${PATH}`;
    super(config, context);
  }
}
