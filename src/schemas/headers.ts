export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** Headers that frame or route a request, and those that Hookwright always writes. */
const NEEDED_BY_REQUEST = new RegExp(
  '^(host|expect|connection|keep-alive|te|trailer|transfer-encoding|upgrade|proxy-.*|content-(length|type|encoding)' +
    '|traceparent|__proto__|webhook-id|x-webhook-(event|delivery|attempt))$',
  'i',
);

export const mayBeCustomHeader = (name: string) =>
  !NEEDED_BY_REQUEST.test(name) && !/^((x-)?webhook-(timestamp|signature)|x-webhook-signature-next)$/i.test(name);

export const mayCarrySignature = (name: string) =>
  !NEEDED_BY_REQUEST.test(name) && !/^(authorization|cookie|user-agent|tracestate)$/i.test(name);
