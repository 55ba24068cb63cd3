import { expect, test } from '@jest/globals';
import { newKeys, openCredentials, sealCredentials } from '../../src/secrets/credentials.js';
import { createKeyring, generateMasterKey, sha256 } from '../../src/secrets/keyring.js';

const [oldKey, newKey] = [generateMasterKey(), generateMasterKey()];
const keyring = createKeyring([oldKey]);
const sealKeys = (ring, current, previous?) =>
  sealCredentials(ring, 'ep_1', { current, previous, url: '', headers: {} });

test('what is sealed opens for its owner alone, and never looks the same twice', () => {
  const sealed = keyring.seal('ep_1', 'sécret');
  expect(keyring.open('ep_1', sealed)).toBe('sécret');
  expect(() => keyring.open('ep_2', sealed)).toThrow(/authenticate/);
  expect(keyring.seal('ep_1', 'sécret').sealed).not.toBe(sealed.sealed);
});

test('a change to any byte is noticed', () => {
  const { sealed, sealed_with } = keyring.seal('ep_1', 'secret');
  for (const index of Buffer.from(sealed, 'base64').keys()) {
    const bytes = Buffer.from(sealed, 'base64');
    bytes[index] ^= 1;
    expect(() => keyring.open('ep_1', { sealed: bytes.toString('base64'), sealed_with })).toThrow(/authenticate/);
  }
});

test('the first key seals, and any listed key opens', () => {
  const both = createKeyring([newKey, oldKey]);
  expect(both.open('ep_1', keyring.seal('ep_1', 'old'))).toBe('old');
  expect(createKeyring([newKey]).open('ep_1', both.seal('ep_1', 'new'))).toBe('new');
  expect(() => keyring.open('ep_1', both.seal('ep_1', 'new'))).toThrow(/HOOKWRIGHT_MASTER_KEY lacks/);
});

test("a generated secret's hash is SHA-256, and a supplied one's depends on the master key", () => {
  const generated = newKeys();
  expect(sealKeys(keyring, generated).secret_hash).toBe(sha256(generated.secret));
  const hashes = [keyring, createKeyring([newKey])].map((ring) => sealKeys(ring, newKeys('guessable')).secret_hash);
  expect(new Set([...hashes, sha256('guessable')]).size).toBe(3);
});

test('keys whose overlap has ended are dropped at the next sealing', () => {
  const reopen = (expires_at) =>
    openCredentials(keyring, { id: 'ep_1', ...sealKeys(keyring, newKeys(), { ...newKeys(), expires_at }) }).previous;
  expect(reopen(Date.now() + 60_000)).toBeDefined();
  expect(reopen(Date.now() - 1)).toBeUndefined();
});
