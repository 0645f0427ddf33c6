import { useState } from 'react';

/** Browsers give the clipboard only to https and to loopback. */
export function CopyButton({ text, label }: { readonly text: string; readonly label: string }) {
  const [copied, setCopied] = useState<string>();
  if (!isSecureContext) return null;
  return (
    <button
      type="button"
      title={label}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}
      onBlur={() => setCopied(undefined)}
    >
      {copied === text ? 'Copied' : 'Copy'}
    </button>
  );
}
