// Makes a checkout runnable: installs dependencies, bundles the programs and builds the web page,
// each only if stale.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).map((f) => join(folder, f)) : [];

function run(command, args) {
  // Standard output stays free for the program that the user asked for.
  const stdio = ['ignore', 2, 2];
  // On Windows, npm is a batch file.
  const shell = command === 'npm' && process.platform === 'win32';
  const { status, error } = spawnSync(command, args, { cwd: root, stdio, shell });
  if (status === 0) return;
  console.error(`headway: "${command} ${args.join(' ')}" failed. ${error?.message ?? ''}`);
  process.exit(1);
}

const installed = join(root, 'node_modules/.package-lock.json');
// As `prepare`, this follows npm's own install, which `npm install --global` from git leaves out.
const isPrepare = process.env.npm_lifecycle_event === 'prepare';
// From git, npm would report success, and leave a link to a clone that it has deleted.
const { npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
if (isPrepare && isGlobal === 'true' && copies !== 'true' && root.includes('git-clone')) {
  console.error('headway: a global install from git needs --install-links.');
  process.exit(1);
}
const needsInstall = isPrepare
  ? !existsSync(installed)
  : modified(installed) < modified(join(root, 'package-lock.json'));
if (needsInstall) {
  console.error('Installing dependencies…');
  const here = ['--global=false', '--install-links=false'];
  run('npm', ['ci', ...here, '--include=dev', '--ignore-scripts', '--loglevel=error']);
}
// `npm ci --omit=dev` asked for no bundler.
if (isPrepare && !existsSync(join(root, 'node_modules/esbuild'))) process.exit(0);

const packages = readdirSync(join(root, 'packages')).map((name) => join(root, 'packages', name));
const page = join(root, 'packages/ui/src/page');
const inputs = packages
  .flatMap((folder) => filesIn(join(folder, 'src')))
  .filter((file) => /(?<!\.test|\.fixture)\.ts$/.test(file) && !file.startsWith(page));
const newestInput = Math.max(...[installed, ...inputs].map(modified));

for (const folder of packages.filter((folder) => existsSync(join(folder, 'src/bin')))) {
  const bundles = filesIn(join(folder, 'dist/bin')).map(modified);
  if (bundles.length === 0 || Math.max(...bundles) < newestInput) {
    run(process.execPath, ['tools/build/bundle.mjs', folder]);
  }
}

// Of the commands that headway.mjs runs, only these serve the page, so no other waits for its build.
const [, program, ...words] = process.argv;
const needsPage =
  !program.endsWith('headway.mjs') || words.some((word) => ['ui', '--demo'].includes(word));
const builtAt = modified(join(root, 'packages/cli/dist/page/index.html'));
if (needsPage && [installed, ...filesIn(page)].some((file) => modified(file) > builtAt)) {
  run(process.execPath, ['tools/build/page.mjs']);
}
