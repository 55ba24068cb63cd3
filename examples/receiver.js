// The smallest safe receiver.
//   WEBHOOK_SECRETS=whsec_... node examples/receiver.js
import { createServer } from 'node:http';
import { nodeHandler } from 'hookwright/receiver';

const handler = nodeHandler({
  // During a rotation, list both secrets with a comma between them.
  secrets: process.env.WEBHOOK_SECRETS?.split(','),
  onEvent: ({ id, secretIndex }) => console.log(`verified ${id} with secret ${secretIndex}`),
  onRefusal: ({ reason, message }) => console.log(`refused (${reason}): ${message}`),
});

const server = createServer(handler).listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}`);
});
