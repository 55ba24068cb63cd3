import type { Attempt, Delivery } from '../../api.js';
import { duration, fullTime } from '../../format.js';
import { Icon } from '../../ui/icon.js';
import { Empty } from '../../ui/layout.js';
import { Time } from '../../ui/time.js';
import { headline } from './wording.js';
import { useWorkflowLink } from './workflow-link.js';

function Step({ attempt, deliveryId }: { attempt: Attempt; deliveryId: string }) {
  const { number, url, started_at, duration_ms, error, error_code, response_excerpt, workflow_id, run_id } = attempt;
  const link = useWorkflowLink()(
    workflow_id === deliveryId ? 'Its own workflow' : 'Shared workflow',
    workflow_id,
    run_id,
  );
  const tone = error_code === null ? 'good' : 'bad';
  return (
    <li class={tone}>
      <span class="mark">
        <Icon name={tone} />
      </span>
      <div>
        <header>
          <strong>{headline(attempt)}</strong>
          <span class="hint">
            Attempt {number} · {duration(duration_ms)} · {fullTime(started_at)}
          </span>
        </header>
        {error_code !== 'http_status' && error && <p>{error}</p>}
        <code class="hint">POST {url}</code>
        {response_excerpt && (
          <pre class="code" tabIndex={0}>
            {response_excerpt}
          </pre>
        )}
        {link && <small>{link}</small>}
      </div>
    </li>
  );
}

export function Timeline({ delivery, attempts }: { delivery: Delivery; attempts: Attempt[] }) {
  const { status, next_attempt_at } = delivery;
  if (attempts.length === 0 && status !== 'pending') return <Empty icon="deliveries" title="No attempt was made" />;
  return (
    <ol class="timeline">
      {attempts.map((attempt) => (
        <Step key={attempt.number} attempt={attempt} deliveryId={delivery.id} />
      ))}
      {status === 'pending' && (
        <li class="waiting">
          <span class="mark">
            <Icon name="waiting" />
          </span>
          <header>
            <strong>
              Attempt {attempts.length + 1} is due {next_attempt_at ? <Time value={next_attempt_at} /> : 'next'}
            </strong>
            <span class="hint">{next_attempt_at && fullTime(next_attempt_at)}</span>
          </header>
        </li>
      )}
    </ol>
  );
}
