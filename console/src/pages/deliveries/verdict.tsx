import type { Delivery, Endpoint } from '../../api.js';
import { duration, fullTime } from '../../format.js';
import { useSession } from '../../state/session.js';
import { Banner } from '../../ui/layout.js';
import { Time } from '../../ui/time.js';
import { adviceFor, ENDINGS, standing } from './wording.js';

interface Props {
  delivery: Delivery;
  endpoint: Endpoint | null;
  /** Another delivery of the same event to the same endpoint that succeeded. */
  arrived: Delivery | undefined;
}

function whatItWaitsFor({ next_attempt_at }: Delivery, endpoint: Endpoint | null) {
  if (endpoint?.active === false) return 'It is held until the endpoint is resumed.';
  if (next_attempt_at && Date.parse(next_attempt_at) > Date.now()) {
    return (
      <>
        The next attempt is <Time value={next_attempt_at} />.
      </>
    );
  }
  if (endpoint?.health === 'failing') return 'It is due, but may be held until the failing endpoint recovers.';
  return "It is being sent, or waits its turn within the endpoint's limits.";
}

/** Answers "did it arrive, and if not, why?". */
export function Verdict({ delivery, endpoint, arrived }: Props) {
  const { can } = useSession();
  const { delivered_at, created_at, failure_reason, last_error, last_status, attempt_count, owed } = delivery;

  if (delivered_at) {
    return (
      <Banner tone="good" title="Delivered">
        <p>
          The receiver answered {last_status} on {fullTime(delivered_at)},{' '}
          {duration(Date.parse(delivered_at) - Date.parse(created_at))} after it was queued.
        </p>
      </Banner>
    );
  }

  const waiting = attempt_count > 0 ? 'Not delivered yet: it will be retried' : 'Not delivered yet';
  const edit = endpoint && last_error && !arrived && can.manage && (
    <a class="button" href={`#/endpoints/${endpoint.id}/edit`}>
      Edit endpoint
    </a>
  );
  return (
    <>
      {arrived && (
        <Banner tone="good" title="The event reached this endpoint in another delivery">
          <p>
            <a href={`#/deliveries/${arrived.id}`}>See the delivery that succeeded.</a>
          </p>
        </Banner>
      )}
      <Banner tone={standing(delivery).tone} title={failure_reason ? ENDINGS[failure_reason] : waiting} actions={edit}>
        {last_error && (
          <p>
            {last_error} {adviceFor(last_status)}
          </p>
        )}
        {!failure_reason && <p>{whatItWaitsFor(delivery, endpoint)}</p>}
        {owed && !arrived && <p>It will be sent again by itself once the endpoint recovers.</p>}
      </Banner>
    </>
  );
}
