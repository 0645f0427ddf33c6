export { consistently, eventually } from './eventually.js';
export { podScript, scriptPods } from './script-pods.js';
export type { PodScript } from './script-pods.js';
export { answerWith, FaultyTransport, loseReply } from './faulty-transport.js';
export { startTcpProxy } from './tcp-proxy.js';
export { hang, startScriptedDashboard } from './scripted-dashboard.js';
export type { ScriptedDashboard, ScriptedHead } from './scripted-dashboard.js';
