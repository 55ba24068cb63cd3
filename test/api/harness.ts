import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect } from '@jest/globals';
import { startReceiver } from '../support/receiver.js';
import { startStack, type Stack } from '../support/stack.js';

/** Passes registration, since a name need not resolve yet. It never does: the stack's DNS server lacks it. */
export const NOWHERE = 'https://hooks.example.com/in';

export const newTenant = () => `tenant-${randomBytes(6).toString('hex')}`;

/** One stack for a test file, and receivers that are closed with it. */
export function useStack(options?: Parameters<typeof startStack>[0]) {
  const receivers = [];
  const stack = {
    async receive(...given: Parameters<typeof startReceiver>) {
      const receiver = await startReceiver(...given);
      receivers.push(receiver);
      return receiver;
    },
    /** Request options that carry a new key. */
    async keyFor(role: string, tenant?: string, fields = {}) {
      const { status, body } = await stack.request('POST', '/api-keys', { role, tenant, ...fields });
      expect(status).toBe(201);
      return { key: body.key, id: body.id };
    },
    patch: ({ id }, fields, as?) => stack.request('PATCH', `/endpoints/${id}`, fields, as),
    list: async (path: string, as?) => (await stack.request('GET', path, undefined, as)).body.data,
  };
  beforeAll(async () => void Object.assign(stack, await startStack(options)));
  afterAll(async () => {
    await stack.stop();
    await Promise.all(receivers.map((receiver) => receiver.close()));
  });
  return stack as Stack & typeof stack;
}

/** Asserts RFC 9457 problem details, and that they name `field` first. */
export function expectProblem(answer, status: number, field?: string, cause = /./) {
  expect(answer.body).toMatchObject({ status, title: expect.any(String), detail: expect.stringMatching(cause) });
  expect(answer.status).toBe(status);
  expect(answer.headers.get('content-type')).toMatch(/^application\/problem\+json/);
  if (field) expect(answer.body.errors[0]).toEqual({ field, code: expect.any(String), message: expect.any(String) });
}
