import { useEffect, useRef } from 'react';
import { Link } from 'wouter';
import type { NodeRoom } from '../../protocol.js';
import { jobLink } from '../data/links.js';
import { Facts } from '../parts/facts.js';
import { Elapsed } from '../parts/time.js';
import { sentence, share } from '../text/format.js';

/** `title` is like `JobSet team/train`. */
function PlacedJob({ title }: { readonly title: string }) {
  const [, kind, namespace, name] = /^(\S+) (\S+)\/(\S+)$/.exec(title) ?? [];
  return kind && name ? <Link href={jobLink({ kind, namespace, name })}>{title}</Link> : title;
}

function About({ node }: { readonly node: NodeRoom }) {
  const { gpus, cpus, memory, unavailable, suspicion, evidence, jobs } = node;
  return (
    <>
      {suspicion && (
        <p className="notice bad">
          <strong>Suspect.</strong> {sentence(suspicion.message)}{' '}
          {suspicion.avoided ? 'New Pods are kept off it.' : 'It still takes new Pods.'}
        </p>
      )}
      {unavailable && <p className="notice plain">It takes no new Pods: {unavailable}.</p>}
      <Facts
        look="facts"
        of={{
          'GPUs used': gpus.allocatable > 0 ? share('gpu', gpus.used, gpus.allocatable) : undefined,
          'CPUs used': share('cpu', cpus.used, cpus.allocatable),
          'Memory used': share('memory', memory.used, memory.allocatable),
        }}
      />
      {jobs.length > 0 && (
        <>
          <h3>Jobs placed here</h3>
          <ul>
            {jobs.map((job) => (
              <li key={job}>
                <PlacedJob title={job} />
              </li>
            ))}
          </ul>
        </>
      )}
      {evidence.length > 0 && (
        <>
          <h3>Evidence</h3>
          <ul>
            {evidence.map(({ message, at, job, counts }, index) => (
              <li key={index}>
                {message}
                <div className="small">
                  {job && <Link href={jobLink(job)}>{job.name}</Link>}{' '}
                  {at && (
                    <>
                      <Elapsed at={at} /> ago.
                    </>
                  )}
                  {!counts && ' It does not count against the Node.'}
                </div>
              </li>
            ))}
          </ul>
        </>
      )}
    </>
  );
}

interface Props {
  readonly name: string;
  readonly node?: NodeRoom;
  readonly onClose: () => void;
}

export function NodePanel({ name, node, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      className="card panel"
      aria-label={`Node ${name}`}
      closedby="any"
      onClose={onClose}
    >
      <form method="dialog">
        <h2>{name}</h2>
        <button>Close</button>
      </form>
      {node ? <About node={node} /> : <p>The cluster has no such Node.</p>}
    </dialog>
  );
}
