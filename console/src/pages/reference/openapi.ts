/** The parts of OpenAPI 3 that the reference draws. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  default?: unknown;
  const?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

export interface Body {
  description?: string;
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  summary?: string;
  description?: string;
  tags?: string[];
  /** Empty where no key is needed. */
  security?: unknown[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema?: Schema }[];
  requestBody?: Body;
  responses?: Record<string, Body>;
}

export interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components?: { schemas?: Record<string, Schema> };
}

export interface ApiRoute extends Operation {
  method: string;
  path: string;
}

export const schemaOf = (body?: Body) => Object.values(body?.content ?? {})[0]?.schema;

const nameOf = (reference: string) => reference.slice(reference.lastIndexOf('/') + 1);

const branchesOf = (schema: Schema) => schema.anyOf ?? schema.oneOf ?? schema.allOf;

export function typeOf(schema: Schema): string {
  if (schema.$ref) return nameOf(schema.$ref).replace(/Input$/, '');
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (values) return values.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return branchesOf(schema)?.map(typeOf).join(' | ') ?? schema.format ?? [schema.type ?? 'any JSON'].flat().join(' | ');
}

/** The fields of the objects that a schema describes, through references, lists and unions. */
export function fieldsOf(api: OpenApi, schema: Schema): { name: string; required: boolean; schema: Schema }[] {
  if (schema.$ref) return fieldsOf(api, api.components?.schemas?.[nameOf(schema.$ref)] ?? {});
  if (schema.items) return fieldsOf(api, schema.items);
  const { properties = {}, required = [] } = schema;
  const own = Object.entries(properties).map(([name, field]) => ({
    name,
    required: required.includes(name),
    schema: field,
  }));
  return [...own, ...(branchesOf(schema) ?? []).flatMap((branch) => fieldsOf(api, branch))];
}

/** In the document's order, but with health checks and the like at the end. */
export function routesByTopic({ paths }: OpenApi): [string, ApiRoute[]][] {
  const topics = new Map<string, ApiRoute[]>();
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const topic = operation.tags?.[0] ?? 'Other';
      topics.set(topic, [...(topics.get(topic) ?? []), { ...operation, method: method.toUpperCase(), path }]);
    }
  }
  return [...topics].sort(([one], [other]) => Number(one === 'service') - Number(other === 'service'));
}
