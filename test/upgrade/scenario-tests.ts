import { beforeAll, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import {
  CUSTOM_HEADERS,
  requestsAfterUpgrade,
  runUpgrade,
  SQL_PAYLOAD,
  URL_USER,
  type Installation,
} from './scenario.js';

/** Upgrades the installation once, and defines the tests of what that showed. */
export function testUpgradeOf(install: () => Promise<Installation>) {
  let seen: Awaited<ReturnType<typeof runUpgrade>>;
  beforeAll(async () => {
    seen = await runUpgrade(await install());
  }, 240_000);

  test('the API answers as it did before, apart from added fields', () => {
    for (const rows of Object.values(seen.before)) expect(rows).not.toHaveLength(0);
    expect(seen.after).toMatchObject(seen.before);
  });

  test('a stored API key, an idempotency key and a filter still hold', () => {
    expect(seen.storedKeyAnswer).toMatchObject({ status: 202, body: { deliveries: [expect.anything()] } });
    expect(seen.repeatedAnswer).toMatchObject({ status: 200, body: seen.keyedAnswer });
    expect(seen.filteredAnswer).toMatchObject({ status: 202, body: { deliveries: [] } });
  });

  test('what was pending, owed or asleep is delivered once, and what had ended is not sent again', () => {
    for (const [tenant, { taken, expected }] of Object.entries(seen.customers)) {
      expect({ [tenant]: taken.toSorted() }).toEqual({ [tenant]: expected.toSorted() });
    }
    expect(requestsAfterUpgrade(seen.customers.backlog).length).toBeGreaterThan(50);
  });

  test('deliveries that waited in line go in order, ahead of newer ones', () => {
    const { ordered } = seen.customers;
    expect(requestsAfterUpgrade(ordered).map(({ headers }) => headers['webhook-id'])).toEqual(ordered.expected);
  });

  test('a waiting payload arrives byte for byte', () => {
    expect(requestsAfterUpgrade(seen.customers.paused).map(({ body }) => String(body))).toContain(SQL_PAYLOAD);
  });

  test("requests carry the old headers and password, and verify with the old secrets and a rotation's two", () => {
    for (const customer of Object.values(seen.customers)) {
      const requests = requestsAfterUpgrade(customer);
      expect(requests).not.toHaveLength(0);
      for (const { headers, body } of requests) {
        expect(headers).toMatchObject({ ...CUSTOM_HEADERS, authorization: `Basic ${btoa(URL_USER)}` });
        for (const secret of customer.secrets) expect(() => new Webhook(secret).verify(body, headers)).not.toThrow();
      }
    }
  });

  test('a sleeping workflow wakes and delivers in the run that the old release started', () => {
    const { result, runBefore, runAfter, attempts } = seen.sleeper;
    expect(result).toMatchObject({ status: 'delivered', attempts: 2 });
    expect(runAfter).toBe(runBefore);
    expect(attempts.map(({ status_code }) => status_code)).toEqual([503, 200]);
  });

  test('a new attempt names its workflow and run, and one that was stored without them has null', () => {
    const { id, runBefore, attempts } = seen.sleeper;
    expect(attempts[1]).toMatchObject({ workflow_id: id, run_id: runBefore });
    expect(seen.after.attempts).toMatchObject(
      seen.before.attempts.map(({ workflow_id = null, run_id = null }) => ({ workflow_id, run_id })),
    );
  });
}
