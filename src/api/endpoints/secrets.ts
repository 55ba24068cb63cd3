import { isOperator, type Caller } from '../../schemas/api-key.js';
import { invalidField } from '../../schemas/problem.js';
import { newKeys, possibleHashes, type Keys } from '../../secrets/credentials.js';
import { secretUsedElsewhere } from '../../store/endpoints.js';
import type { ApiParts } from '../parts.js';

const SHORTEST = 16;

const refuse = (code: string, message: string) => invalidField('secret', code, message);

/** Keys around the secret that the caller supplied, or a generated one. */
export async function keysFor(
  { db, keyring }: ApiParts,
  caller: Caller,
  tenant: string,
  secret?: string,
): Promise<Keys> {
  if (secret === undefined) return newKeys();
  if (secret !== secret.trim()) throw refuse('invalid_value', 'must not start or end with white space');
  if (secret.startsWith('whpk_')) throw refuse('invalid_value', 'is a public key, which anyone could sign with');
  // Any other key would learn from a refusal that it had guessed someone's secret.
  if (isOperator(caller)) {
    if (await secretUsedElsewhere(db, possibleHashes(keyring, secret), tenant)) {
      throw refuse('secret_in_use', "is used by another tenant, who could forge this one's webhooks");
    }
  } else if (secret.length < SHORTEST) throw refuse('too_small', `must be at least ${SHORTEST} characters`);
  return newKeys(secret);
}
