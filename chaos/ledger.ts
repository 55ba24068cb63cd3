/** What the publishers and the receiver saw, and the checks on it. Nothing here trusts Hookwright's own records. */
export interface Ledger {
  endpoints: Record<string, Limits>;
  /** One for each accepted event and each endpoint that should get it, in the order of publishing. */
  expected: Expected[];
  /** In the order of arrival. */
  arrivals: Arrival[];
  /** The attempts that held a lease when a worker was killed or frozen. Each entry excuses one repeat of that attempt. */
  interrupted: string[];
  /** Deliveries that had not ended when the run did. */
  unfinished: string[];
}

export interface Limits {
  max_concurrency: number;
  rate_limit: number | null;
  ordered: boolean;
}

export interface Expected {
  endpoint: string;
  event: string;
  body: string;
  orderingKey?: string;
}

export interface Arrival extends Omit<Expected, 'orderingKey'> {
  /** The delivery's id and the attempt's number. */
  attempt: string;
  signed: boolean;
  accepted: boolean;
  /** Milliseconds. */
  at: number;
  endedAt: number;
}

/** Hookwright spaces requests as it claims them. The way from there to the receiver takes a varying time. */
const RATE_SLACK_SECONDS = 1;

const nameOf = ({ event, endpoint }: Omit<Expected, 'body'>) => `${event} at ${endpoint}`;

/** A repeat is an attempt that comes twice, or anything that follows an acceptance. Returns the attempt behind each. */
export function repeatedAttempts({ arrivals }: Ledger): string[] {
  const seen = new Set<string>();
  const acceptedAs = new Map<string, string>();
  return arrivals.flatMap((arrival) => {
    const original = seen.has(arrival.attempt) ? arrival.attempt : acceptedAs.get(nameOf(arrival));
    seen.add(arrival.attempt);
    if (arrival.accepted) acceptedAs.set(nameOf(arrival), arrival.attempt);
    return original ?? [];
  });
}

function lost({ expected, arrivals }: Ledger): string[] {
  const accepted = new Set(arrivals.filter((arrival) => arrival.accepted).map(nameOf));
  return expected.map(nameOf).filter((name) => !accepted.has(name));
}

function notAsPublished({ expected, arrivals }: Ledger): string[] {
  const bodies = new Map(expected.map((entry) => [nameOf(entry), entry.body]));
  return arrivals.filter((arrival) => bodies.get(nameOf(arrival)) !== arrival.body).map(nameOf);
}

function unexcusedRepeats(ledger: Ledger): string[] {
  const excuses = [...ledger.interrupted];
  return repeatedAttempts(ledger).filter((attempt) => {
    const index = excuses.indexOf(attempt);
    if (index >= 0) excuses.splice(index, 1);
    return index < 0;
  });
}

/** No event may first arrive until the one before it, under the same key, has been accepted. */
function outOfOrder({ endpoints, expected, arrivals }: Ledger): string[] {
  const firstSeen = new Map<string, number>();
  const firstAccepted = new Map<string, number>();
  for (const arrival of arrivals.toReversed()) {
    firstSeen.set(nameOf(arrival), arrival.at);
    if (arrival.accepted) firstAccepted.set(nameOf(arrival), arrival.endedAt);
  }
  const latest = new Map<string, string>();
  return expected.flatMap((entry) => {
    if (!endpoints[entry.endpoint]?.ordered) return [];
    const line = `${entry.endpoint} ${entry.orderingKey}`;
    const [before, name] = [latest.get(line), nameOf(entry)];
    latest.set(line, name);
    const early = before && (firstSeen.get(name) ?? Infinity) < (firstAccepted.get(before) ?? Infinity);
    return early ? `${name} did not wait for ${before}` : [];
  });
}

/** A check on each endpoint's arrivals. A woken worker may send late, so attempts that were repeated are left out. */
const limitCheck =
  (check: (arrivals: Arrival[], limits: Limits) => string[]) =>
  (ledger: Ledger): string[] => {
    const repeated = new Set(repeatedAttempts(ledger));
    return Object.entries(ledger.endpoints).flatMap(([name, limits]) =>
      check(
        ledger.arrivals.filter(({ endpoint, attempt }) => endpoint === name && !repeated.has(attempt)),
        limits,
      ),
    );
  };

const overConcurrency = limitCheck((arrivals, { max_concurrency }) => {
  let open: Arrival[] = [];
  return arrivals.flatMap((arrival) => {
    open = [...open.filter(({ endedAt }) => endedAt > arrival.at), arrival];
    return open.length > max_concurrency ? `${nameOf(arrival)} made ${open.length} at once` : [];
  });
});

/** A leaky bucket: no span of time holds more than its own allowance and that of the slack. */
const overRate = limitCheck((arrivals, { rate_limit }) => {
  if (rate_limit === null) return [];
  let [level, previous] = [0, -Infinity];
  return arrivals.flatMap((arrival) => {
    level = Math.max(0, level - ((arrival.at - previous) / 1000) * rate_limit) + 1;
    previous = arrival.at;
    return level > 1 + rate_limit * RATE_SLACK_SECONDS ? `${nameOf(arrival)} was ${level.toFixed(1)} ahead` : [];
  });
});

/** The violations that each check finds. */
export function judge(ledger: Ledger) {
  return {
    lost: lost(ledger),
    stuck: ledger.unfinished,
    'badly signed': ledger.arrivals.filter(({ signed }) => !signed).map(nameOf),
    'not as published': notAsPublished(ledger),
    'unexcused repeats': unexcusedRepeats(ledger),
    'out of order': outOfOrder(ledger),
    'over max_concurrency': overConcurrency(ledger),
    'over rate_limit': overRate(ledger),
  };
}
