import { href, type Route } from '../../state/route.js';
import { useSession } from '../../state/session.js';
import { steadily, useLoad } from '../../state/use-load.js';
import { Page } from '../../ui/layout.js';
import { Filters, Listing, listQuery, Tabs } from '../../ui/listing.js';
import { EndpointTable, NoEndpoints } from './table.js';

const HEALTHS: [string, string][] = [
  ['', 'All'],
  ['failing', 'Failing'],
  ['disabled', 'Inactive'],
  ['healthy', 'Healthy'],
];

export function Endpoints({ route }: { route: Route }) {
  const { client, can } = useSession();
  const query = listQuery(route, 'health', 'external_id');
  const load = useLoad(() => client.endpoints.list(query), query, steadily);
  const actions = (
    <>
      <Tabs route={route} name="health" options={HEALTHS} />
      {can.manage && (
        <a class="button primary" href={href('/endpoints/new', { tenant: route.query.tenant })}>
          Add endpoint
        </a>
      )}
    </>
  );
  return (
    <Page title="Endpoints" actions={actions}>
      {can.seeAllTenants && <Filters route={route} fields={{ tenant: 'Tenant', external_id: 'External id' }} />}
      <Listing route={route} load={load} empty={<NoEndpoints />}>
        {(endpoints) => <EndpointTable endpoints={endpoints} />}
      </Listing>
    </Page>
  );
}
