import { Client } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import type { NativeConnection } from '@temporalio/worker';
import type { Lease } from '../activities/outcome.js';
import type { Log } from '../log.js';
import { LEASE_MARGIN_MS, type Grant } from '../store/leases.js';
import { within } from '../transport/deadline.js';

const CALL_MS = 5000;
const KEYWORD = 2;

const SEARCH_ATTRIBUTES = [
  { key: defineSearchAttributeKey('HookwrightEndpoint', 'KEYWORD'), field: 'endpoint_id' },
  { key: defineSearchAttributeKey('HookwrightTenant', 'KEYWORD'), field: 'tenant' },
  { key: defineSearchAttributeKey('HookwrightEventType', 'KEYWORD'), field: 'event_type' },
] as const;

/** A task that runs past 80% of its timeout adds events to history, so that must outlast the whole attempt. */
const taskTimeout = (timeoutSeconds: number) => (timeoutSeconds * 1000 + LEASE_MARGIN_MS) / 0.8;

/** The SDK's own `withDeadline` would hook every promise in the process. A start that lands late finds no lease. */
async function answered<Answer>(request: Promise<Answer>): Promise<Answer> {
  const answer = await within(performance.now() + CALL_MS, request);
  if (answer === undefined) throw new Error(`Temporal did not answer within ${CALL_MS / 1000} s.`);
  return answer;
}

/** Starts workflows eagerly: on the worker's own connection, so that their first task comes back with the start. */
export class Starter {
  private readonly client: Client;
  private searchable = false;

  constructor(
    private readonly connection: NativeConnection,
    private readonly namespace: string,
    private readonly taskQueue: string,
    private readonly log: Log,
  ) {
    this.client = new Client({ connection, namespace });
  }

  /** Throws unless Temporal answers and has the namespace. */
  async ping() {
    await answered( this.connection.workflowService.describeNamespace({ namespace: this.namespace }));
  }

  /** Registers the search attributes where the server allows it. Temporal Cloud does only through its own tools. */
  async prepare() {
    await this.ping();
    const { namespace } = this;
    const names = SEARCH_ATTRIBUTES.map(({ key }) => key.name);
    const searchAttributes = Object.fromEntries(names.map((name) => [name, KEYWORD]));
    await answered( this.connection.operatorService.addSearchAttributes({ namespace, searchAttributes })).catch(
      (error: unknown) => this.log.debug({ err: error }, 'could not register search attributes'),
    );
    const query = names.map((name) => `${name} = 'none'`).join(' AND ');
    this.searchable = await answered( this.client.workflow.count(query)).then(
      () => true,
      () => false,
    );
    if (!this.searchable) this.log.info({ names }, 'running without search attributes, which the server lacks');
  }

  /** Resolves to whether the first task came to this worker. */
  startDelivery(lease: Lease, grant: Grant): Promise<boolean> {
    return this.start('deliverWebhook', lease, {
      workflowTaskTimeout: taskTimeout(grant.timeout_seconds),
      // Shown as Markdown. An event type cannot hold a backtick.
      staticSummary: `\`${grant.event_type}\` to \`${grant.endpoint_id}\``,
      typedSearchAttributes: this.searchable
        ? SEARCH_ATTRIBUTES.map(({ key, field }) => ({ key, value: grant[field] }))
        : undefined,
    });
  }

  startBatch(lease: Lease): Promise<boolean> {
    return this.start('deliverBatch', lease, { workflowTaskTimeout: taskTimeout(65) });
  }

  private async start(type: string, lease: Lease, options: Partial<Parameters<Client['workflow']['start']>[1]>) {
    const handle = await answered(
      this.client.workflow.start(type, {
        ...options,
        args: [lease],
        workflowId: lease.id,
        taskQueue: this.taskQueue,
        requestEagerStart: true,
        // An older run may still be closing or asleep. The new lease has replaced its own.
        workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      }),
    );
    return handle.eagerlyStarted;
  }

}
