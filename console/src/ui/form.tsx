import { createContext, type ComponentChildren } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { FieldError } from '../api.js';
import { fieldErrorsOf } from '../state/errors.js';
import { valuesOf, type Values } from './form-values.js';
import { Failure } from './loaded.js';

const FormState = createContext<{ busy: boolean; errors: FieldError[] }>({ busy: false, errors: [] });

const concerns = ({ field }: FieldError, name: string) => field === name || field.startsWith(`${name}.`);

/** The API's messages go on from the field's name, as in "must be a number". */
function sentence({ field, message }: FieldError, name: string): string {
  const part = field.slice(name.length + 1);
  if (part) return `${/^\d+$/.test(part) ? `Item ${Number(part) + 1}` : part}: ${message}`;
  return /^(must|is|may) /.test(message) ? `This ${message}` : message;
}

/** What the last submission's refusal said of this field and of its parts. */
export function useRefusals(name: string): string[] {
  const { errors } = useContext(FormState);
  return errors.filter((error) => concerns(error, name)).map((error) => sentence(error, name));
}

interface Props {
  onSubmit: (values: Values) => Promise<unknown>;
  children: ComponentChildren;
}

/** Shows a refusal at the field that it names, and any other failure above the fields. */
export function Form({ onSubmit, children }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState<{ error: unknown; atFields: boolean }>();

  async function submit(element: HTMLFormElement) {
    setBusy(true);
    try {
      await onSubmit(valuesOf(element));
      setFailure(undefined);
    } catch (error) {
      const names = Array.from(element.elements, (control) => control.getAttribute('name') ?? '');
      const errors = fieldErrorsOf(error);
      const placed = errors.every((refused) => names.some((name) => concerns(refused, name)));
      setFailure({ error, atFields: errors.length > 0 && placed });
    }
    setBusy(false);
  }

  // Not a layout effect, which would run before the fields have drawn their refusals.
  useEffect(() => {
    const places = [
      ...(form.current?.querySelectorAll<HTMLElement>('[role=alert][tabindex], [aria-invalid=true]') ?? []),
    ];
    for (const place of places) place.closest('details')?.setAttribute('open', '');
    places[0]?.focus();
  }, [failure]);

  return (
    <form
      ref={form}
      class="stack"
      autocomplete="off"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) void submit(event.currentTarget);
      }}
    >
      {failure && !failure.atFields && <Failure title="That did not work" error={failure.error} />}
      <FormState.Provider value={{ busy, errors: fieldErrorsOf(failure?.error) }}>{children}</FormState.Provider>
    </form>
  );
}

export function Submit({ danger, children }: { danger?: boolean; children: ComponentChildren }) {
  const { busy } = useContext(FormState);
  return (
    <button class={danger ? 'button primary bad' : 'button primary'} aria-disabled={busy}>
      {children}
    </button>
  );
}
