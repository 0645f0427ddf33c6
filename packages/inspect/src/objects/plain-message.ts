// A stored message without the parts that are of no use to a reader. Upstream's operators and
// Kubernetes write many of these, so they cannot be changed where they are written.
import { parseQuantity, readableQuantity } from '@headway-k8s/core';

const NOISE = [
  / \(UID: [\w-]+(, JobUID: [\w-]+)?\)/g,
  /\s*no new claims to deallocate,?/g,
  // The scheduler's second count of Nodes, where it says only that preempting would not help.
  /\s*preemption: \d+\/\d+ nodes are available: (\d+ (No preemption victims found for incoming pod|Preemption is not helpful for scheduling)(, |\.))+(?!\d)/g,
];

export function plainMessage(message: string): string {
  return NOISE.reduce((text, noise) => text.replace(noise, ''), message).replace(
    /(?<![\w./-])\d{5,}[KM]i\b/g,
    (bytes) => readableQuantity('memory', parseQuantity(bytes) ?? 0n),
  );
}
