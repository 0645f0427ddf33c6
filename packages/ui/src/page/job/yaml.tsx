import type { JobAddress } from '../data/links.js';
import { useReply } from '../data/use-reply.js';
import { CopyButton } from '../parts/copy.js';
import { Answered } from '../parts/states.js';

const PAUSE_MS = 10_000;

export function Yaml({ job }: { readonly job: JobAddress }) {
  return (
    <Answered answer={useReply('job/yaml', job, PAUSE_MS)} isPart>
      {({ text }) => (
        <div className="yaml">
          <CopyButton text={text} label="Copy the YAML" />
          <pre className="card text" role="region" aria-label="YAML" tabIndex={0}>
            {text}
          </pre>
        </div>
      )}
    </Answered>
  );
}
