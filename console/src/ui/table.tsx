import type { ComponentChildren } from 'preact';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** `main` leads the row on a phone, `fit` never wraps, and `end` also keeps to the right. */
  kind?: 'main' | 'fit' | 'end';
}

export type Columns<Row> = (Column<Row> | false)[];

export function Table<Row extends { id: string }>({ rows, columns }: { rows: Row[]; columns: Columns<Row> }) {
  const shown = columns.filter((column) => column !== false);
  return (
    <table class="rows">
      <thead>
        <tr>
          {shown.map(({ title, kind }) => (
            <th key={title} scope="col" class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.id}>
            {shown.map(({ title, kind, cell }) => (
              <td key={title} class={kind} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
