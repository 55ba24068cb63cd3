/** `fields` as JSON, with the payload spliced in as text, since parsing it would reorder keys and round numbers. */
export const jsonWithPayload = (fields: object, payloadText: string) =>
  `${JSON.stringify(fields).slice(0, -1)},"payload":${payloadText}}`;
