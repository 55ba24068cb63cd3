import { fullTime } from '../../format.js';
import { href, navigate } from '../../state/route.js';
import { useSession } from '../../state/session.js';
import { useLoad } from '../../state/use-load.js';
import { DialogAction } from '../../ui/actions.js';
import { Copyable } from '../../ui/copy.js';
import { Card, Empty, Facts, Page } from '../../ui/layout.js';
import { Loaded, LoadedPage } from '../../ui/loaded.js';
import { DeliveryTable, paceOf } from '../deliveries/table.js';
import { EventPayload } from './payload.js';

export function EventPage({ id }: { id: string }) {
  const { client, can } = useSession();
  const event = useLoad(() => client.events.get(id), id);
  const deliveries = useLoad(
    () => client.deliveries.list({ event_id: id, limit: 25 }),
    id,
    ({ data }) => paceOf(data),
  );

  async function erase() {
    await client.events.delete(id);
    navigate('#/events');
    return 'The event is being erased.';
  }
  const actions = can.administer && (
    <DialogAction label="Erase" look="bad" title="Erase this event?" confirm="Erase event" run={erase}>
      <p>Its payload, deliveries and attempts are erased, and it is not sent again. This cannot be undone.</p>
    </DialogAction>
  );
  const more = deliveries.data?.next_cursor && <a href={href('/deliveries', { event_id: id })}>See all</a>;

  return (
    <LoadedPage what="event" load={event}>
      {({ event_type, tenant, idempotency_key, ordering_key, created_at }) => (
        <Page
          title={event_type}
          back={{ label: 'Events', to: '#/events' }}
          lead={`Published ${fullTime(created_at)}`}
          actions={actions}
        >
          <Card title="Deliveries" actions={more}>
            <Loaded load={deliveries}>
              {({ data }) =>
                data.length > 0 ? (
                  <DeliveryTable deliveries={data} />
                ) : (
                  <Empty icon="deliveries" title="This event was sent nowhere">
                    When it was published, no active endpoint subscribed to this type, or their filters left it out.{' '}
                    <a href={href('/endpoints', can.seeAllTenants ? { tenant } : {})}>See the endpoints.</a>
                  </Empty>
                )
              }
            </Loaded>
          </Card>
          <div class="split">
            <EventPayload id={id} />
            <Card title="Details">
              <Facts
                of={{
                  'Event (webhook-id)': <Copyable text={id} what="event id" />,
                  Tenant: can.seeAllTenants && tenant,
                  'Idempotency key': idempotency_key && <code>{idempotency_key}</code>,
                  'Ordering key': ordering_key && <code>{ordering_key}</code>,
                }}
              />
            </Card>
          </div>
        </Page>
      )}
    </LoadedPage>
  );
}
