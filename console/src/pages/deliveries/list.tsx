import type { Route } from '../../state/route.js';
import { useSession } from '../../state/session.js';
import { useLoad } from '../../state/use-load.js';
import { Empty, Page } from '../../ui/layout.js';
import { Filters, Listing, listQuery, Tabs } from '../../ui/listing.js';
import { DeliveryTable, paceOf } from './table.js';

const STATUSES: [string, string][] = [
  ['', 'All'],
  ['failed', 'Failed'],
  ['pending', 'Pending'],
  ['delivered', 'Delivered'],
];

export const NoDeliveries = () => (
  <Empty icon="deliveries" title="No deliveries yet">
    An event makes one for each endpoint that subscribes to it. To see one now, send a test from an endpoint.
  </Empty>
);

export function Deliveries({ route }: { route: Route }) {
  const { client, can } = useSession();
  const query = listQuery(route, 'status', 'event_type', 'endpoint_id', 'event_id', 'since', 'until');
  const load = useLoad(
    () => client.deliveries.list(query),
    query,
    ({ data }) => paceOf(data),
  );
  const fields = {
    event_type: 'Event type',
    tenant: can.seeAllTenants && 'Tenant',
    endpoint_id: 'endpoint_id' in route.query && 'Endpoint id',
    event_id: 'event_id' in route.query && 'Event id',
    since: 'From',
    until: 'To',
  };
  return (
    <Page title="Deliveries" actions={<Tabs route={route} name="status" options={STATUSES} />}>
      <Filters route={route} fields={fields} />
      <Listing route={route} load={load} empty={<NoDeliveries />}>
        {(deliveries) => <DeliveryTable deliveries={deliveries} />}
      </Listing>
    </Page>
  );
}
