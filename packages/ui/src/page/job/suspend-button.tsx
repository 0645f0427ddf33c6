import type { JobSummary } from '@headway-k8s/inspect';
import { useMutation, useQueryClient } from '@tanstack/react-query';
import { useId, useRef } from 'react';
import type { JobAddress } from '../data/links.js';
import { problemOf, request } from '../data/request.js';
import { sentence } from '../text/format.js';

export function SuspendButton({
  job,
  summary,
}: {
  readonly job: JobAddress;
  readonly summary: JobSummary;
}) {
  const client = useQueryClient();
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { mutate, isPending, error, variables } = useMutation({
    mutationFn: (verb: 'suspend' | 'resume') => request(`job/${verb}`, job, { method: 'POST' }),
    onSuccess: () => client.invalidateQueries({ queryKey: ['job'] }),
  });
  if (summary.result || summary.state === 'Deleting') return null;
  const isSuspended = summary.state === 'Suspended';
  const onClick = () => {
    if (isPending) return;
    if (isSuspended) mutate('resume');
    else dialog.current?.showModal();
  };
  return (
    <>
      <button
        type="button"
        className={isSuspended ? 'action primary' : 'action'}
        aria-disabled={isPending}
        onClick={onClick}
      >
        {isSuspended ? 'Resume' : 'Suspend'}
      </button>
      {error && (
        <p className="notice bad" role="alert">
          <strong>Could not {variables} it.</strong> {sentence(problemOf(error).message)}
        </p>
      )}
      <dialog ref={dialog} className="card" aria-labelledby={titleId}>
        <form method="dialog">
          <h2 id={titleId}>Suspend {job.name}?</h2>
          <p>
            Its Pods are deleted, and work since its last checkpoint is lost.
            {summary.queue && ' It gives up its quota, and goes back in line when it is resumed.'}
          </p>
          <div className="buttons">
            <button>Cancel</button>
            <button className="primary" onClick={() => mutate('suspend')}>
              Suspend
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
