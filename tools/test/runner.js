// Runs a file under jest-circus, but with Node's own module loader in place of Jest's sandbox.
// The sandbox loads every library and package again for each file, which costs more than most
// files' tests. Here a worker loads them once. Modules cannot be mocked.
import { createRequire, register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { ModernFakeTimers } from '@jest/fake-timers';
import circus from 'jest-circus/runner';
import { ModuleMocker } from 'jest-mock';

const require = createRequire(import.meta.url);
const runInCircus = circus.default;
const TIMER_METHODS = ['advanceTimersByTime', 'advanceTimersByTimeAsync', 'getTimerCount'];
const { prepareStackTrace } = Error;
let filesRun = 0;

/** The part of the `jest` object that needs no sandbox. */
function jestObject(config) {
  const mocks = new ModuleMocker(globalThis);
  const timers = new ModernFakeTimers({ global: globalThis, config });
  return {
    ...Object.fromEntries(
      [...TIMER_METHODS, 'setSystemTime', 'useRealTimers'].map((name) => [
        name,
        timers[name].bind(timers),
      ]),
    ),
    // Node's own streams need these two.
    useFakeTimers: (options) =>
      timers.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'], ...options }),
    fn: mocks.fn.bind(mocks),
    spyOn: mocks.spyOn.bind(mocks),
    restoreAllMocks: () => mocks.restoreAllMocks(),
  };
}

/** Circus keeps a file's tests and event handlers in its module, and in globals. */
function resetCircus() {
  for (const path of Object.keys(require.cache))
    if (path.endsWith('jestAdapterInit.js')) delete require.cache[path];
  for (const key of Object.getOwnPropertySymbols(globalThis))
    if (['EVENT_HANDLERS', 'JEST_STATE_SYMBOL'].includes(key.description)) delete globalThis[key];
}

export default async function run(globalConfig, config, environment, sandbox, path, send) {
  // These need a module to be loaded afresh, or to be instrumented.
  if (globalConfig.watch || globalConfig.watchAll || globalConfig.collectCoverage)
    return runInCircus(globalConfig, config, environment, sandbox, path, send);

  if (filesRun++ === 0) {
    register('./module-hooks.js', import.meta.url);
    process.setSourceMapsEnabled(true);
  }
  // Jest's formatter knows only the source maps of its sandbox.
  Error.prepareStackTrace = prepareStackTrace;
  Error.stackTraceLimit = 10;
  resetCircus();

  const jest = jestObject(config);
  const runtime = {
    requireInternalModule: require,
    requireModule: require,
    unstable_shouldLoadAsEsm: () => true,
    unstable_importModule: (file) => import(`${pathToFileURL(file)}?file=${filesRun}`),
    setGlobalsForRuntime(globals) {
      globalThis[Symbol.for('headway.jest-globals')] = { ...globals, jest };
    },
    enterTestCode() {},
    leaveTestCode() {},
  };
  const variables = { ...process.env };
  try {
    return await runInCircus(globalConfig, config, { global: {} }, runtime, path, send);
  } finally {
    jest.useRealTimers();
    jest.restoreAllMocks();
    for (const name of Object.keys(process.env)) if (!(name in variables)) delete process.env[name];
    Object.assign(process.env, variables);
  }
}
