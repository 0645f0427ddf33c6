export { serveUi, type UiOptions } from './server/serve.js';
