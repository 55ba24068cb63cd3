import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';
import { useRefusals } from './form.js';

interface Described {
  /** The field's path in the API's request, so that a refusal finds it. */
  name: string;
  label: string;
  hint?: ComponentChildren;
}

interface FieldProps extends Described {
  value?: string | number | null;
  required?: boolean;
  readOnly?: boolean;
  placeholder?: string;
  type?: 'password' | 'datetime-local';
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a menu: values and their labels. */
  options?: Record<string, string>;
}

function useNotes({ name, hint }: Described) {
  const id = useId();
  const refusals = useRefusals(name);
  const shown = refusals.length > 0 || Boolean(hint);
  const notes = shown && (
    <div id={id}>
      {refusals.map((message) => (
        <p key={message} class="refusal bad" role="alert">
          {message}
        </p>
      ))}
      {hint && <p class="hint">{hint}</p>}
    </div>
  );
  return { notes, described: { 'aria-describedby': shown ? id : undefined, 'aria-invalid': refusals.length > 0 } };
}

export function Field(props: FieldProps) {
  const { name, label, value, required, readOnly, placeholder, type, rows, options } = props;
  const id = useId();
  const { notes, described } = useNotes(props);
  const control = { id, name, required, ...described };
  const typed = { ...control, readOnly, placeholder, defaultValue: String(value ?? ''), spellcheck: false };
  // Preact's types take an input's type only as a literal.
  const kind: object = { type };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...control}>
          {Object.entries(options).map(([option, text]) => (
            <option key={option} value={option} selected={option === value}>
              {text}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...typed} rows={rows} />
      ) : (
        <input {...typed} {...kind} />
      )}
      {notes}
    </div>
  );
}

/** Several controls that make one field of the API. */
export function Group(props: Described & { children: ComponentChildren }) {
  const { notes, described } = useNotes(props);
  return (
    <fieldset class="field" name={props.name} tabIndex={-1} {...described}>
      <legend>{props.label}</legend>
      {props.children}
      {notes}
    </fieldset>
  );
}

export const Choice = ({ name, label, hint, value, ticked }: Described & { value?: string; ticked: boolean }) => (
  <label class="choice">
    <input type="checkbox" name={name} value={value ?? 'on'} defaultChecked={ticked} />
    <span>
      {label}
      {hint && <span class="hint">{hint}</span>}
    </span>
  </label>
);

export const Fold = ({ title, note, children }: { title: string; note?: string; children: ComponentChildren }) => (
  <details class="fold">
    <summary>
      <strong>{title}</strong>
      <span class="hint">{note}</span>
    </summary>
    <div class="stack">{children}</div>
  </details>
);
