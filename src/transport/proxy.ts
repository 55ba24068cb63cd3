import http from 'node:http';
import https from 'node:https';
import { isIPv6 } from 'node:net';
import { unescape } from 'node:querystring';
import { basicAuthorization } from './credentials.js';
import type { Dial } from './dial.js';
import { codeOf, fail } from './failure.js';

const PROXY_WANTS_CREDENTIALS = 407;

/** Tunnels with CONNECT to the vetted address, so that the proxy never resolves the name for itself. */
export function dialThroughProxy(proxyUrl: string, ca?: string): Dial {
  const proxy = URL.parse(proxyUrl);
  if (proxy?.protocol !== 'http:' && proxy?.protocol !== 'https:') {
    throw new Error('The proxy must be an http or https URL, such as http://proxy.internal:3128.');
  }
  const { request } = proxy.protocol === 'https:' ? https : http;
  const credentials = (proxy.username || proxy.password) && {
    'proxy-authorization': basicAuthorization(unescape(proxy.username), unescape(proxy.password)),
  };
  // Left unset, the name that the proxy's certificate must have would come from the Host header.
  const servername = /^\[|^[\d.]+$/.test(proxy.hostname) ? '' : proxy.hostname;

  return (address, port, done) => {
    const path = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
    const headers = { host: path, connection: 'keep-alive', ...credentials };
    return request(proxy.origin, { method: 'CONNECT', path, headers, agent: false, ca, servername })
      .on('error', (error) =>
        done(
          // Some proxies hang up to say that the receiver cannot be reached.
          codeOf(error) === 'ECONNRESET'
            ? fail('connection', 'The egress proxy closed the connection.')
            : fail('proxy', `The egress proxy could not be reached (${codeOf(error)}).`),
        ),
      )
      .on('connect', ({ statusCode = 0 }, socket) => {
        if (statusCode >= 200 && statusCode < 300) {
          done({ ok: true, socket: socket.setNoDelay(), address });
          return;
        }
        socket.destroy();
        const code = statusCode === PROXY_WANTS_CREDENTIALS ? 'proxy' : 'connection';
        done(fail(code, `The egress proxy refused the connection with HTTP ${statusCode}.`));
      })
      .end();
  };
}
