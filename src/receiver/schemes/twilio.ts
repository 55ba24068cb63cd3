import { hash } from 'node:crypto';
import { parse, stringify } from 'node:querystring';
import { matchWith } from '../../signing/algorithms.js';
import { contentId, mismatch, type Check } from '../check.js';
import { requireHeader } from '../headers.js';
import { parseForm, parseJson } from '../payload.js';
import { VerificationError } from '../refusal.js';

export function twilioCheck(algorithm: 'sha1' | 'sha256', secrets: readonly string[]): Check {
  const matches = secrets.map((secret) => matchWith({ algorithm, encoding: 'base64' }, secret));
  return {
    needsUrl: true,
    prove({ headers, body, url }) {
      const signatures = [requireHeader(headers, 'x-twilio-signature')];
      // The signed URL, not the unsigned Content-Type, tells JSON from a form.
      const bodyDigest = new URL(url).searchParams.get('bodySHA256');
      const form = bodyDigest === null ? signedForm(body) : [];
      const fields = form.map(([name, values]) => values.map((value) => name + value).join('')).join('');

      for (const spelling of spellingsOf(url)) {
        const secretIndex = matches.findIndex((match) => match([spelling, fields], signatures));
        if (secretIndex < 0) continue;
        if (bodyDigest !== null && bodyDigest !== hash('sha256', body)) {
          throw new VerificationError('digest_mismatch', "The body does not match the URL's bodySHA256.");
        }
        const parseBody = () => (bodyDigest === null ? toObject(form) : parseJson(body));
        return { secretIndex, id: contentId(spelling + fields), parse: parseBody };
      }
      throw mismatch();
    },
  };
}

type Form = (readonly [name: string, values: string[]])[];

/** Twilio signs neither order nor repeats, so the payload is built from this and shows neither. */
function signedForm(body: Buffer): Form {
  const form = parseForm(body);
  return Object.keys(form)
    .sort()
    .map((name) => [name, [...new Set([form[name] ?? []].flat())].sort()]);
}

function toObject(form: Form) {
  return Object.fromEntries(form.map(([name, values]) => [name, values.length > 1 ? values : values[0]]));
}

/** Twilio's products differ on whether they sign the port and how they escape the query. */
function spellingsOf(url: string): Set<string> {
  const { href, search, port, protocol } = new URL(url);
  const escaped = search ? href.replace(search, () => `?${stringify(parse(search.slice(1)))}`) : href;
  const ports = ['', `:${port || (protocol === 'https:' ? 443 : 80)}`];
  const withPort = (text: string, to: string) => text.replace(/^(\w+:\/\/[^/?#]*?)(?::\d+)?(?=[/?#]|$)/, `$1${to}`);
  return new Set([url, href, escaped].flatMap((text) => ports.map((to) => withPort(text, to))));
}
