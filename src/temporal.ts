import { setFlagsFromString } from 'node:v8';
import { asyncLocalStorage } from '@temporalio/activity';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { makeTelemetryFilterString, NativeConnection, Runtime, type LogLevel } from '@temporalio/worker';
import type { Log } from './log.js';
import type { Settings } from './settings.js';

/** Temporal's standard settings, Cloud's included. */
export function temporalConnectionOptions({ env }: Settings) {
  try {
    return loadClientConnectConfig({ overrideEnvVars: env, disableFile: true }).connectionOptions;
  } catch (error) {
    throw new Error(`TEMPORAL_TLS_* is not valid: ${(error as Error).message}`, { cause: error });
  }
}

export const connectWorker = (settings: Settings) => NativeConnection.connect(temporalConnectionOptions(settings));

const CONTEXTS_OFF_EVERY_MS = 50;

/**
 * The SDK keeps the context of an activity or a call in AsyncLocalStorage. Before Node 24, one use of that hooks every
 * promise of the process from then on, which costs a tenth of its CPU under load. Our steps and calls read their
 * context before they wait for anything, so it can be switched off between turns. Returns how to stop doing so.
 */
export function keepContextsOff(connection: NativeConnection): () => void {
  const timer = setInterval(() => {
    asyncLocalStorage.disable();
    connection.callContextStorage.disable();
  }, CONTEXTS_OFF_EVERY_MS);
  return () => clearInterval(timer);
}

/** Sends the SDK's warnings to our log, and leaves signals to us. Once for each process, before any connection. */
export function installTemporalRuntime(log: Log) {
  // Left to itself, V8 lets a heap grow fourfold under full load, which costs 90 MB and gains nothing. Under light
  // load it collects the whole heap every few megabytes, and each time stalls the deliveries under way.
  setFlagsFromString('--heap-growing-percent=120');

  function write(level: LogLevel, message: string, meta: Record<string, unknown> = {}) {
    // TMPRL1104 warns of a long workflow task, which here is only a slow receiver.
    if ((level !== 'WARN' && level !== 'ERROR') || message.includes('TMPRL1104')) return;
    const facts = { source: 'temporal', workflow_id: meta.workflowId, err: meta.error };
    log[level === 'WARN' ? 'warn' : 'error'](facts, message);
  }
  const at = (level: LogLevel) => write.bind(undefined, level);

  const runtime = Runtime.install({
    logger: {
      log: write,
      trace: at('TRACE'),
      debug: at('DEBUG'),
      info: at('INFO'),
      warn: at('WARN'),
      error: at('ERROR'),
    },
    telemetryOptions: { logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} } },
    shutdownSignals: [],
  });
  // An idle runtime would keep a process that fails to start alive. The SDK makes another, as above, on connecting.
  void runtime.shutdown();
}
