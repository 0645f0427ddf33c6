import { spawnSync } from 'node:child_process';
import { backend } from './plan.js';

/** Says so once, where otherwise every test would. */
export default function requireDocker() {
  if (!['k3s', 'kind'].includes(backend) || spawnSync('docker', ['version']).status === 0) return;
  console.error(`headway: The ${backend} backend needs Docker, which is missing or not running.`);
  process.exit(1);
}
