import { execFileSync } from 'node:child_process';
import { HEADER, kustomization, type Files } from './chart.js';
import type { Packaging } from './operators.js';

/** A chart as its defaults render it. The CRDs stay apart, so that deleting these deletes no job. */
export function manifestsOf({ name }: Packaging, chart: string, helm: string): Files {
  const release = [`headway-${name}-operator`, chart, '--namespace=headway-system'];
  const settings = ['--set=crds.install=false', '--kube-version=1.34.0'];
  const rendered = execFileSync(helm, ['template', ...release, ...settings], { encoding: 'utf8' });
  return {
    // Versions of Helm differ in these.
    'operator.yaml': HEADER + rendered.replace(/^(# Source: .*)?\n/gm, ''),
    'kustomization.yaml': kustomization(['operator.yaml']),
  };
}
