import { createCipheriv, createDecipheriv, createHmac, hash, hkdfSync, randomBytes } from 'node:crypto';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface Sealed {
  sealed: string;
  /** The fingerprint of the master key. */
  sealed_with: string;
}

/** The master keys. The first seals and hashes; any of them opens. */
export interface Keyring {
  fingerprints: [string, ...string[]];
  /** `owner` is bound in, so that what is sealed for one endpoint cannot be moved to another. */
  seal(owner: string, plain: string): Sealed;
  open(owner: string, sealed: Sealed): string;
  /** A secret's HMAC under each key. Unlike a plain hash, it cannot be guessed at without the key. */
  keyedHashes(secret: string): [string, ...string[]];
}

export const sha256 = (text: string) => hash('sha256', text);

export const generateMasterKey = () => randomBytes(32).toString('base64');

function expand(encoded: string) {
  const master = Buffer.from(encoded, 'base64');
  if (master.length !== 32 || !/^[\w+/-]+=?$/.test(encoded)) {
    throw new Error('each key must be 32 bytes in base64, as from `openssl rand -base64 32`');
  }
  const derive = (purpose: string, bytes: number) => Buffer.from(hkdfSync('sha256', master, '', purpose, bytes));
  return {
    sealing: derive('hookwright sealing', 32),
    fingerprint: derive('hookwright fingerprint', 8).toString('hex'),
    hash: (secret: string) => createHmac('sha256', master).update(secret).digest('hex'),
  };
}

export function createKeyring(encodedKeys: string[]): Keyring {
  const first = expand(encodedKeys[0] ?? '');
  const others = encodedKeys.slice(1).map(expand);

  return {
    fingerprints: [first.fingerprint, ...others.map((key) => key.fingerprint)],
    keyedHashes: (secret) => [first.hash(secret), ...others.map((key) => key.hash(secret))],

    seal(owner, plain) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv('aes-256-gcm', first.sealing, nonce).setAAD(Buffer.from(owner));
      const bytes = Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
      return { sealed: bytes.toString('base64'), sealed_with: first.fingerprint };
    },

    open(owner, { sealed, sealed_with }) {
      const key = [first, ...others].find(({ fingerprint }) => fingerprint === sealed_with);
      if (!key) throw new Error(`HOOKWRIGHT_MASTER_KEY lacks the key ${sealed_with}, which sealed ${owner}.`);
      const bytes = Buffer.from(sealed, 'base64');
      const decipher = createDecipheriv('aes-256-gcm', key.sealing, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(owner)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    },
  };
}
