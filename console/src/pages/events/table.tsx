import type { Event } from '../../api.js';
import { useSession } from '../../state/session.js';
import { Table } from '../../ui/table.js';
import { Time } from '../../ui/time.js';

export function EventTable({ events }: { events: Event[] }) {
  const { can } = useSession();
  return (
    <Table
      rows={events}
      columns={[
        {
          title: 'Event',
          kind: 'main',
          cell: ({ id, event_type }) => (
            <>
              <a class="row-link" href={`#/events/${id}`}>
                {event_type}
              </a>
              <p class="hint mono">{id}</p>
            </>
          ),
        },
        can.seeAllTenants && { title: 'Tenant', cell: ({ tenant }) => tenant },
        { title: 'Idempotency key', cell: ({ idempotency_key }) => idempotency_key && <code>{idempotency_key}</code> },
        { title: 'Published', kind: 'end', cell: ({ created_at }) => <Time value={created_at} /> },
      ]}
    />
  );
}
