import { useRef } from 'preact/hooks';
import type { Delivery } from '../../api.js';
import { plural, withoutScheme } from '../../format.js';
import { nullIfMissing } from '../../state/errors.js';
import { useSession } from '../../state/session.js';
import { REFRESH_MS, useLoad } from '../../state/use-load.js';
import { Badge } from '../../ui/layout.js';
import { Table } from '../../ui/table.js';
import { Time } from '../../ui/time.js';
import { KINDS, standing } from './wording.js';

const isMoving = ({ status, next_attempt_at }: Delivery) =>
  status === 'pending' && !(Date.parse(next_attempt_at ?? '') > Date.now() + REFRESH_MS.steady);

export const paceOf = (deliveries: Delivery[]) => (deliveries.some(isMoving) ? REFRESH_MS.moving : REFRESH_MS.steady);

/** A delivery names its endpoint by id. Each is looked up once, and the table does not wait for that. */
function useEndpointNames(ids: string[]): Map<string, string> {
  const { client } = useSession();
  const names = useRef(new Map<string, string>()).current;
  async function lookUp(id: string) {
    const endpoint = await client.endpoints.get(id).catch(nullIfMissing);
    names.set(id, endpoint ? withoutScheme(endpoint.url) : 'Deleted endpoint');
  }
  const distinct = [...new Set(ids)].sort();
  useLoad(() => Promise.all(distinct.filter((id) => !names.has(id)).map(lookUp)), distinct);
  return names;
}

function Result({ delivery }: { delivery: Delivery }) {
  const { status, last_status, last_error, attempt_count, next_attempt_at, kind } = delivery;
  const notes = [KINDS[kind], attempt_count > 1 && plural(attempt_count, 'attempt')].filter(Boolean).join(' · ');
  const retry = status === 'pending' && next_attempt_at !== null && Date.parse(next_attempt_at) > Date.now();
  return (
    <div>
      {last_status === null ? (last_error ?? 'Not sent') : `HTTP ${last_status}`}
      <p class="hint">
        {notes}
        {retry && (
          <>
            {notes ? ' · next' : 'Next'} <Time value={next_attempt_at} />
          </>
        )}
      </p>
    </div>
  );
}

export function DeliveryTable({ deliveries, oneEndpoint }: { deliveries: Delivery[]; oneEndpoint?: boolean }) {
  const { can } = useSession();
  const names = useEndpointNames(oneEndpoint ? [] : deliveries.map(({ endpoint_id }) => endpoint_id));
  return (
    <Table
      rows={deliveries}
      columns={[
        { title: 'Status', kind: 'fit', cell: (row) => <Badge tone={standing(row).tone}>{standing(row).label}</Badge> },
        {
          title: 'Event',
          kind: 'main',
          cell: ({ id, event_type, endpoint_id }) => (
            <>
              <a class="row-link" href={`#/deliveries/${id}`}>
                {event_type}
              </a>
              {!oneEndpoint && <p class="hint">{names.get(endpoint_id) ?? endpoint_id}</p>}
            </>
          ),
        },
        can.seeAllTenants && !oneEndpoint && { title: 'Tenant', cell: ({ tenant }) => tenant },
        { title: 'Result', cell: (row) => <Result delivery={row} /> },
        { title: 'Created', kind: 'end', cell: ({ created_at }) => <Time value={created_at} /> },
      ]}
    />
  );
}
