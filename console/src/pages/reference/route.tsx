import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { API_URL } from '../../state/address.js';
import { fieldsOf, schemaOf, typeOf, type ApiRoute, type OpenApi, type Schema } from './openapi.js';

const TONES: Partial<Record<string, string>> = { GET: 'accent', POST: 'good', PATCH: 'waiting', DELETE: 'bad' };

/** Draws its content once opened, since a schema may hold itself. */
function Lazy({
  look,
  summary,
  children,
}: {
  look?: string;
  summary: ComponentChildren;
  children: () => ComponentChildren;
}) {
  const [open, setOpen] = useState(false);
  return (
    <details class={look} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children()}
    </details>
  );
}

const Prose = ({ text }: { text: string }) => (
  <p>{text.split('`').map((piece, index) => (index % 2 === 0 ? piece : <code>{piece}</code>))}</p>
);

interface FieldsProps {
  api: OpenApi;
  fields: { name: string; in?: string; required?: boolean; description?: string; schema?: Schema }[];
  /** Every field of an answer is always there, so only requests mark the required ones. */
  asked?: boolean;
}

const Fields = ({ api, fields, asked }: FieldsProps) => (
  <ul class="schema">
    {fields.map(({ name, in: place, required, schema = {}, description = schema.description }) => {
      const inner = fieldsOf(api, schema);
      const notes = [
        typeOf(schema),
        place,
        asked && required && 'required',
        'default' in schema && `default ${JSON.stringify(schema.default)}`,
      ];
      return (
        <li>
          <code>{name}</code> <span class="hint">{notes.filter(Boolean).join(' · ')}</span>
          {description && <Prose text={description} />}
          {inner.length > 0 && (
            <Lazy summary={`Fields of ${name}`}>{() => <Fields api={api} fields={inner} asked={asked} />}</Lazy>
          )}
        </li>
      );
    })}
  </ul>
);

function curl({ method, path, security, requestBody }: ApiRoute): string {
  const lines = [
    `curl -X ${method} '${API_URL}${path.slice(1)}'`,
    security?.length !== 0 && '-H "Authorization: Bearer $HOOKWRIGHT_API_KEY"',
    requestBody && '--json @body.json',
  ];
  return lines.filter((line) => typeof line === 'string').join(' \\\n  ');
}

const Part = ({ title, note, ...props }: FieldsProps & { title: string; note?: string }) => (
  <div>
    <h3>
      {title} <span class="hint">{note}</span>
    </h3>
    {props.fields.length > 0 && <Fields {...props} />}
  </div>
);

export function RouteReference({ api, route }: { api: OpenApi; route: ApiRoute }) {
  const { method, path, summary, description, parameters = [], requestBody, responses = {} } = route;
  const heading = (
    <>
      <span class={`method ${TONES[method] ?? 'neutral'}`}>{method}</span>
      <code>{path}</code>
      <span class="hint">{summary}</span>
    </>
  );
  const successes = Object.entries(responses).filter(([status]) => status.startsWith('2'));
  return (
    <Lazy look="fold" summary={heading}>
      {() => (
        <div class="stack">
          {description && <Prose text={description} />}
          <pre class="code">{curl(route)}</pre>
          {parameters.length > 0 && <Part title="Parameters" api={api} fields={parameters} asked />}
          {requestBody && (
            <Part
              title="Body"
              note={schemaOf(requestBody)?.description}
              api={api}
              fields={fieldsOf(api, schemaOf(requestBody) ?? {})}
              asked
            />
          )}
          {successes.map(([status, body]) => (
            <Part
              key={status}
              title={`Answer ${status}`}
              note={body.description?.replace('Default Response', '')}
              api={api}
              fields={fieldsOf(api, schemaOf(body) ?? {})}
            />
          ))}
        </div>
      )}
    </Lazy>
  );
}
