// An operator keeps its whole bundle in memory, and all that the bundle's modules make as they load.
import { isBuiltin } from 'node:module';

/**
 * Node builds all of a module's exports to `import` it, and `require` builds those that are read.
 * From Node 22 on, `import 'node:http'` loads a whole second HTTP client, for its `WebSocket`.
 */
const requireBuiltins = {
  name: 'require-builtins',
  setup(build) {
    build.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      kind === 'import-statement' && isBuiltin(path) ? { path, namespace: 'builtin' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = require('${path}');`,
    }));
  },
};

/** Libraries that few installations need, and the exports that are taken from each. */
const SELDOM_USED = {
  'cron-parser': ['CronExpressionParser'],
  re2js: ['RE2JS', 'RE2JSException'],
};

const loadOnFirstUse = {
  name: 'load-on-first-use',
  setup(build) {
    const filter = new RegExp(`^(${Object.keys(SELDOM_USED).join('|')})$`);
    build.onResolve({ filter }, ({ path, kind, resolveDir }) =>
      kind === 'import-statement' ? { path, namespace: 'lazy', pluginData: resolveDir } : undefined,
    );
    build.onLoad({ filter, namespace: 'lazy' }, ({ path, pluginData: resolveDir }) => {
      const getters = SELDOM_USED[path].map(
        (name) => `get ${name}() { return require('${path}').${name}; }`,
      );
      return { contents: `module.exports = { ${getters.join()} };`, resolveDir };
    });
  },
};

export const slimming = [requireBuiltins, loadOnFirstUse];

/** One dash in a library's comment makes V8 store the whole bundle at two bytes a character. */
export function asOneByteText(code) {
  return code.replace(/^ *(\/\/|\/?\*).*/gm, (comment) => comment.replace(/\P{ASCII}/gu, '?'));
}
