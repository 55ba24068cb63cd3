import { expect, test } from '@jest/globals';
import { judge, type Arrival, type Ledger } from '../../chaos/ledger.js';

const arrival = (event: string, at: number, fields = {}): Arrival => ({
  endpoint: 'shop',
  event,
  body: event,
  attempt: `${event}/1`,
  signed: true,
  accepted: true,
  at,
  endedAt: at + 100,
  ...fields,
});
const [a, b, c] = [arrival('a', 0), arrival('b', 2000), arrival('c', 4000)];

/** The checks that fail when the events a, b and c were published in that order. */
function failing(arrivals: Arrival[], fields: Partial<Ledger> = {}) {
  const findings = judge({
    endpoints: { shop: { max_concurrency: 1, rate_limit: 1, ordered: true } },
    expected: ['a', 'b', 'c'].map((event) => ({ endpoint: 'shop', event, body: event })),
    arrivals,
    interrupted: [],
    unfinished: [],
    ...fields,
  });
  return Object.keys(findings).filter((check) => findings[check].length > 0);
}

test('a clean run passes, and so does a retry after a refusal', () => {
  expect(failing([a, b, c])).toEqual([]);
  expect(failing([{ ...a, accepted: false }, arrival('a', 1000, { attempt: 'a/2' }), b, c])).toEqual([]);
});

test('an event that never came, or was only refused, is lost', () => {
  expect(failing([a, b])).toEqual(['lost']);
  expect(failing([a, b, { ...c, accepted: false }])).toEqual(['lost']);
});

test('a delivery that never ended is stuck', () => {
  expect(failing([a, b, c], { unfinished: ['dlv_1'] })).toEqual(['stuck']);
});

test('a bad signature, a changed body and an event that was rolled back are caught', () => {
  expect(failing([a, b, { ...c, signed: false }])).toEqual(['badly signed']);
  expect(failing([a, b, { ...c, body: 'c ' }])).toEqual(['not as published']);
  expect(failing([a, b, c, arrival('d', 6000)])).toEqual(['not as published']);
});

test('a refused attempt that comes twice is a repeat, and so is any attempt after an acceptance', () => {
  const refused = { accepted: false, attempt: 'c/0' };
  expect(failing([a, b, arrival('c', 3000, refused), arrival('c', 3500, refused), c])).toEqual(['unexcused repeats']);
  expect(failing([a, b, c, arrival('c', 6000, { attempt: 'c/2' })])).toEqual(['unexcused repeats']);
});

test('an interrupted attempt excuses one repeat of itself, and no other', () => {
  const [again, yetAgain] = [arrival('c', 6000), arrival('c', 8000)];
  expect(failing([a, b, c, again], { interrupted: ['c/1'] })).toEqual([]);
  expect(failing([a, b, c, again], { interrupted: ['a/1', 'c/2'] })).toEqual(['unexcused repeats']);
  expect(failing([a, b, c, again, yetAgain], { interrupted: ['c/1'] })).toEqual(['unexcused repeats']);
});

test('an excused repeat may come late and past the limits', () => {
  expect(failing([a, b, c, arrival('a', 4001), arrival('b', 4002)], { interrupted: ['a/1', 'b/1'] })).toEqual([]);
});

test('an event is out of order if it comes before the last one of its key is accepted', () => {
  expect(failing([a, arrival('c', 1000), b])).toEqual(['out of order']);
  expect(failing([{ ...a, accepted: false }, b, c, arrival('a', 6000, { attempt: 'a/2' })])).toEqual(['out of order']);
  const expected = ['a', 'b', 'c'].map((event) => ({ endpoint: 'shop', event, body: event, orderingKey: event }));
  expect(failing([a, arrival('c', 1000), b], { expected })).toEqual([]);
});

test('one request too many at once is caught', () => {
  const endpoints = { shop: { max_concurrency: 1, rate_limit: null, ordered: false } };
  expect(failing([{ ...a, endedAt: 2001 }, b, c], { endpoints })).toEqual(['over max_concurrency']);
});

test('requests that run more than a second ahead of the rate limit are caught', () => {
  expect(failing([a, arrival('b', 200), c])).toEqual([]);
  expect(failing([a, arrival('b', 200), arrival('c', 400)])).toEqual(['over rate_limit']);
});
