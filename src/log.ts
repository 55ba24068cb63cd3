import { pino, type DestinationStream, type Logger } from 'pino';

export type Log = Logger;

/** Keeps to what cannot hold users' data: Postgres, for one, puts whole rows in an error's other fields. */
function describeError({ name, message, stack, code }: NodeJS.ErrnoException) {
  return { type: name, message, code, stack };
}

/** Writes at once. A buffer would lose lines to a crash, and its flush at exit never ends if the reader has gone. */
export function createLog(level: string, destination: DestinationStream = pino.destination({ sync: true })): Log {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
    },
    destination,
  );
}
