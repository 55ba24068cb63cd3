import type { Client, Delivery, Endpoint } from '../../api.js';
import { fullTime, withoutScheme } from '../../format.js';
import { nullIfMissing } from '../../state/errors.js';
import { navigate } from '../../state/route.js';
import { useSession } from '../../state/session.js';
import { useLoad } from '../../state/use-load.js';
import { Action, DialogAction } from '../../ui/actions.js';
import { Copyable } from '../../ui/copy.js';
import { Card, Facts, Page } from '../../ui/layout.js';
import { LoadedPage } from '../../ui/loaded.js';
import { EventPayload } from '../events/payload.js';
import { paceOf } from './table.js';
import { Timeline } from './timeline.js';
import { Verdict } from './verdict.js';
import { KINDS } from './wording.js';
import { useWorkflowLink } from './workflow-link.js';

async function loadStory(client: Client, id: string) {
  const delivery = await client.deliveries.get(id);
  const { event_id, endpoint_id } = delivery;
  const [attempts, endpoint, successes] = await Promise.all([
    client.deliveries.attempts(id),
    client.endpoints.get(endpoint_id).catch(nullIfMissing),
    client.deliveries.list({ event_id, endpoint_id, status: 'delivered', limit: 1 }),
  ]);
  return { delivery, attempts, endpoint, arrived: successes.data.find((other) => other.id !== id) };
}

export function DeliveryPage({ id }: { id: string }) {
  const { client } = useSession();
  const load = useLoad(
    () => loadStory(client, id),
    id,
    ({ delivery }) => paceOf([delivery]),
  );
  return (
    <LoadedPage what="delivery" load={load}>
      {({ delivery, attempts, endpoint, arrived }) => (
        <Page
          title={delivery.event_type}
          back={{ label: 'Deliveries', to: '#/deliveries' }}
          lead={`${KINDS[delivery.kind] ?? 'Delivery'} to ${endpoint ? withoutScheme(endpoint.url) : 'a deleted endpoint'}`}
          actions={<Actions delivery={delivery} endpoint={endpoint} />}
        >
          <Verdict delivery={delivery} endpoint={endpoint} arrived={arrived} />
          <div class="split">
            <div class="stack">
              <Card title="Attempts">
                <Timeline delivery={delivery} attempts={attempts} />
              </Card>
              <EventPayload id={delivery.event_id} />
            </div>
            <Details delivery={delivery} />
          </div>
        </Page>
      )}
    </LoadedPage>
  );
}

function Actions({ delivery: { id, status }, endpoint }: { delivery: Delivery; endpoint: Endpoint | null }) {
  const { client, can } = useSession();

  async function replay() {
    navigate(`#/deliveries/${(await client.deliveries.replay(id)).id}`);
    return 'The event was queued again.';
  }
  const retry = () => client.deliveries.retryNow(id).then(() => 'The next attempt is due now.');
  const cancel = () => client.deliveries.cancel(id).then(() => 'The delivery was cancelled.');

  if (status !== 'pending') return endpoint && <Action label="Replay" look="primary" run={replay} />;
  return (
    <>
      {can.manage && (
        <DialogAction label="Cancel" look="bad" title="Cancel this delivery?" confirm="Cancel delivery" run={cancel}>
          <p>No further attempt is made, though one in flight may still arrive. You can replay it later.</p>
        </DialogAction>
      )}
      <Action label="Retry now" look="primary" run={retry} />
    </>
  );
}

const linkTo = (collection: string, id: string | null) =>
  id && (
    <a class="mono" href={`#/${collection}/${id}`}>
      {id}
    </a>
  );

function Details({ delivery }: { delivery: Delivery }) {
  const { can } = useSession();
  const { id, event_id, endpoint_id, tenant, replay_of, workflow_id, created_at } = delivery;
  const workflowLink = useWorkflowLink();
  return (
    <Card title="Details">
      <Facts
        of={{
          Delivery: <Copyable text={id} what="delivery id" />,
          'Event (webhook-id)': linkTo('events', event_id),
          Endpoint: linkTo('endpoints', endpoint_id),
          'Replay of': linkTo('deliveries', replay_of),
          Tenant: can.seeAllTenants && tenant,
          Created: fullTime(created_at),
          Workflow: workflowLink('Open in Temporal', workflow_id),
        }}
      />
    </Card>
  );
}
