import { pino, type DestinationStream, type Logger } from 'pino';

export type Log = Logger;

/** Keeps to what cannot hold users' data: Postgres, for one, puts whole rows in an error's other fields. */
function describeError({ name, message, stack, code }: NodeJS.ErrnoException) {
  return { type: name, message, code, stack };
}

export function createLog(level: string, destination?: DestinationStream): Log {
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
