import type { Delivery, Endpoint } from '../../api.js';
import { fullTime, withoutScheme } from '../../format.js';
import { href } from '../../state/route.js';
import { useSession } from '../../state/session.js';
import { useLoad } from '../../state/use-load.js';
import { Banner, Card, Page } from '../../ui/layout.js';
import { LoadedPage } from '../../ui/loaded.js';
import { NoDeliveries } from '../deliveries/list.js';
import { DeliveryTable, paceOf } from '../deliveries/table.js';
import { adviceFor } from '../deliveries/wording.js';
import { Delete, Pause, Recover, Resume, SendTest } from './actions.js';
import { Settings, Signing } from './settings.js';
import { Health, wasGivenUp } from './table.js';

const INACTIVE: Record<NonNullable<Endpoint['disabled_reason']>, string> = {
  manual: 'Paused',
  operator: 'Paused by the operator',
  gone: 'Disabled: the receiver answered 410 Gone',
  failing: 'Disabled: it failed for five days',
};

function Trouble({ endpoint, deliveries }: { endpoint: Endpoint; deliveries: Delivery[] }) {
  const { disabled_reason, failing_since, auto_recover } = endpoint;
  if (disabled_reason) {
    const tone = wasGivenUp(endpoint) ? 'bad' : 'neutral';
    return (
      <Banner tone={tone} title={INACTIVE[disabled_reason]}>
        <p>Pending deliveries are held, and new events are not queued. Once it is resumed, Recover sends those.</p>
      </Banner>
    );
  }
  if (!failing_since) return null;
  const latest = deliveries.find(({ status, last_error }) => status !== 'delivered' && last_error);
  return (
    <Banner tone="bad" title={`Failing since ${fullTime(failing_since)}`}>
      {latest && (
        <p>
          {latest.last_error} {adviceFor(latest.last_status)}
        </p>
      )}
      <p>
        {auto_recover
          ? 'What it missed is sent again once it recovers.'
          : 'Once it is fixed, Recover sends what it missed.'}
      </p>
    </Banner>
  );
}

function Actions({ endpoint }: { endpoint: Endpoint }) {
  const { can } = useSession();
  const { id, active, disabled_reason } = endpoint;
  const recover = active && <Recover endpoint={endpoint} />;
  if (!can.manage) return recover;
  return (
    <>
      <Delete endpoint={endpoint} />
      {active && <Pause endpoint={endpoint} />}
      {recover}
      <a class="button" href={`#/endpoints/${id}/edit`}>
        Edit
      </a>
      {active && <SendTest endpoint={endpoint} />}
      {!active && (can.operate || disabled_reason !== 'operator') && <Resume endpoint={endpoint} />}
    </>
  );
}

export function EndpointPage({ id }: { id: string }) {
  const { client } = useSession();
  const load = useLoad(
    () => Promise.all([client.endpoints.get(id), client.deliveries.list({ endpoint_id: id, limit: 12 })]),
    id,
    ([, { data }]) => paceOf(data),
  );
  return (
    <LoadedPage what="endpoint" load={load}>
      {([endpoint, { data: deliveries }]) => (
        <Page
          title={withoutScheme(endpoint.url)}
          back={{ label: 'Endpoints', to: '#/endpoints' }}
          lead={
            <>
              <Health endpoint={endpoint} /> {endpoint.description}
            </>
          }
          actions={<Actions endpoint={endpoint} />}
        >
          <Trouble endpoint={endpoint} deliveries={deliveries} />
          <div class="split">
            <Card title="Recent deliveries" actions={<a href={href('/deliveries', { endpoint_id: id })}>See all</a>}>
              {deliveries.length > 0 ? <DeliveryTable deliveries={deliveries} oneEndpoint /> : <NoDeliveries />}
            </Card>
            <div class="stack">
              <Settings endpoint={endpoint} />
              <Signing endpoint={endpoint} />
            </div>
          </div>
        </Page>
      )}
    </LoadedPage>
  );
}
