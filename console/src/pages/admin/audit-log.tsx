import type { Route } from '../../state/route.js';
import { useSession } from '../../state/session.js';
import { steadily, useLoad } from '../../state/use-load.js';
import { Empty, Page, Tags } from '../../ui/layout.js';
import { Filters, Listing, listQuery } from '../../ui/listing.js';
import { Table } from '../../ui/table.js';
import { Time } from '../../ui/time.js';

const ACTORS = new Map([
  ['env', 'HOOKWRIGHT_API_KEY'],
  ['hookwright', 'Hookwright itself'],
]);

export function AuditLog({ route }: { route: Route }) {
  const { client, can } = useSession();
  const query = listQuery(route, 'subject');
  const empty = (
    <Empty icon="audit" title="No changes yet">
      Each change to an endpoint or key is recorded here.
    </Empty>
  );
  return (
    <Page title="Audit log" lead="Who changed what. It names the fields that were set, never their values.">
      <Filters route={route} fields={{ subject: 'Endpoint or key id', tenant: can.seeAllTenants && 'Tenant' }} />
      <Listing route={route} load={useLoad(() => client.auditLog.list(query), query, steadily)} empty={empty}>
        {(entries) => (
          <Table
            rows={entries}
            columns={[
              {
                title: 'Change',
                kind: 'main',
                cell: ({ action, subject }) => (
                  <>
                    {action.startsWith('endpoint.') ? (
                      <a class="row-link" href={`#/endpoints/${subject}`}>
                        {action}
                      </a>
                    ) : (
                      <strong>{action}</strong>
                    )}
                    <p class="hint mono">{subject}</p>
                  </>
                ),
              },
              { title: 'Fields', cell: ({ fields }) => fields.length > 0 && <Tags of={fields} /> },
              can.seeAllTenants && { title: 'Tenant', cell: ({ tenant }) => tenant },
              { title: 'By', kind: 'fit', cell: ({ actor }) => <code>{ACTORS.get(actor) ?? actor}</code> },
              { title: 'When', kind: 'end', cell: ({ created_at }) => <Time value={created_at} /> },
            ]}
          />
        )}
      </Listing>
    </Page>
  );
}
