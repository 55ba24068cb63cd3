import { useState } from 'preact/hooks';
import { Icon } from './icon.js';

const CONFIRMATION_MS = 2000;

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [outcome, setOutcome] = useState<'copied' | 'denied'>();

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome('copied');
      setTimeout(() => setOutcome(undefined), CONFIRMATION_MS);
    } catch {
      // Plain http has no clipboard, and a frame has one only if its page allows it.
      setOutcome('denied');
    }
  }

  return (
    <>
      <button type="button" class="icon-button" aria-label={`Copy ${what}`} title="Copy" onClick={() => void copy()}>
        <Icon name={outcome === 'copied' ? 'good' : 'copy'} />
      </button>
      <span aria-live="polite" class={outcome === 'denied' ? 'hint' : 'unseen'}>
        {outcome && { copied: 'Copied', denied: 'Select the text to copy it.' }[outcome]}
      </span>
    </>
  );
}

export const Copyable = ({ text, what }: { text: string; what: string }) => (
  <span class="copyable">
    <code>{text}</code>
    <CopyButton text={text} what={what} />
  </span>
);

/** A credential that the API answers with once. */
export const ShownOnce = ({ text, what }: { text: string; what: string }) => (
  <>
    <p>Copy the {what} now. It is not shown again.</p>
    <div class="secret" role="group" aria-label={what}>
      <Copyable text={text} what={what} />
    </div>
  </>
);
