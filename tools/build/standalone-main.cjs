// The entry of the standalone binary. Node can embed only one CommonJS script, so this unpacks the
// CLI's own files once, and runs them.
/* global require */
/* eslint-disable @typescript-eslint/no-require-imports */
const fs = require('node:fs');
const { createRequire } = require('node:module');
const { homedir } = require('node:os');
const { dirname, join } = require('node:path');
const { getAsset } = require('node:sea');
const { Buffer } = require('node:buffer');

const { digest, files } = JSON.parse(getAsset('index', 'utf8'));
const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'headway');
const folder = join(cache, `cli-${digest}`);

function unpack() {
  fs.mkdirSync(cache, { recursive: true });
  const draft = fs.mkdtempSync(`${folder}.`);
  for (const file of files) {
    fs.mkdirSync(dirname(join(draft, file)), { recursive: true });
    fs.writeFileSync(join(draft, file), Buffer.from(getAsset(file)));
  }
  fs.writeFileSync(join(draft, 'package.json'), '{ "type": "module" }');
  // An embedded script may not import a file, but a file that it requires may.
  fs.writeFileSync(
    join(draft, 'load.cjs'),
    "module.exports = (path) => import(require('node:url').pathToFileURL(path));",
  );
  try {
    fs.renameSync(draft, folder);
  } catch (error) {
    fs.rmSync(draft, { recursive: true });
    // Another process may have unpacked it meanwhile.
    if (!fs.existsSync(folder)) throw error;
  }
}

if (!fs.existsSync(folder)) unpack();
const requireThere = createRequire(join(folder, 'package.json'));
const [, , first = '', code] = process.argv;

// The CLI starts its own scripts with `process.execPath`, which here is this binary.
if (first === '-e') {
  process.argv.splice(1, 3);
  new Function('require', code)(requireThere);
} else {
  const isOwnScript = first.startsWith(join(fs.realpathSync(folder), 'bin'));
  if (isOwnScript) process.argv.splice(1, 1);
  else process.argv[1] = join(folder, 'bin/headway.js');
  requireThere('./load.cjs')(process.argv[1]);
}
