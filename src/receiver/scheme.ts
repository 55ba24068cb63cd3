import { ENCODINGS, HASHES } from '../signing/algorithms.js';
import { FORMAT_NAMES, type CustomScheme, type FormatName } from '../signing/formats.js';
import { isRfc9421, RFC9421_SCHEMES, type Rfc9421Scheme } from '../signing/rfc9421.js';
import type { Check } from './check.js';
import { describedCheck } from './schemes/described.js';
import { rfc9421Check } from './schemes/rfc9421.js';
import { twilioCheck } from './schemes/twilio.js';

export type Scheme = FormatName | Rfc9421Scheme | 'twilio' | 'twilio_sha256' | CustomScheme;

/** As `process.env` gives them: one that is missing is reported at set-up. */
export type Secrets = string | undefined | readonly (string | undefined)[];

export function prepareCheck(scheme: Scheme, given: Secrets): Check {
  const secrets = checkSecrets(given, typeof scheme === 'string' && scheme.endsWith('_ed25519'));
  if (isRfc9421(scheme)) return rfc9421Check(scheme, secrets);
  if (scheme === 'twilio') return twilioCheck('sha1', secrets);
  if (scheme === 'twilio_sha256') return twilioCheck('sha256', secrets);
  if (typeof scheme === 'string' && !FORMAT_NAMES.includes(scheme)) {
    const names = [...FORMAT_NAMES, ...Object.keys(RFC9421_SCHEMES), 'twilio', 'twilio_sha256'];
    throw new TypeError(`The scheme is unknown. Use one of ${names.join(', ')}, or a custom HMAC object.`);
  }
  if (typeof scheme === 'object' && !(HASHES.includes(scheme.algorithm) && ENCODINGS.includes(scheme.encoding))) {
    throw new TypeError(`A custom scheme needs an algorithm (${HASHES.join()}) and an encoding (${ENCODINGS.join()}).`);
  }
  return describedCheck(scheme, secrets);
}

function checkSecrets(given: Secrets, asymmetric: boolean): string[] {
  const secrets: readonly unknown[] = Array.isArray(given) ? given : [given];
  if (secrets.length === 0) throw new TypeError('secrets is empty. Give at least one.');
  return secrets.map((secret, index) => {
    if (typeof secret !== 'string' || secret === '' || secret === 'whsec_') {
      throw new TypeError(`secrets[${index}] is missing or empty. Is its environment variable set?`);
    }
    if (secret !== secret.trim()) {
      throw new TypeError(`secrets[${index}] starts or ends with white space, such as a file's last newline. Trim it.`);
    }
    // Anyone can read a public key, so anyone could forge an HMAC keyed with it.
    if (!asymmetric && secret.startsWith('whpk_')) {
      throw new TypeError(`secrets[${index}] is a public key. Use the scheme standard_ed25519 or rfc9421_ed25519.`);
    }
    return secret;
  });
}
