"""Publishes through Temporal from Python, with no Hookwright library.

pip install temporalio
TEMPORAL_ADDRESS=127.0.0.1:7233 python examples/publish.py
"""

import asyncio
import json
import os
import uuid

from temporalio.client import Client


async def main() -> None:
    temporal = await Client.connect(
        os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233"),
        namespace=os.environ.get("TEMPORAL_NAMESPACE", "default"),
    )
    event = await temporal.execute_workflow(
        "publishEvent",
        {
            "event_type": "order.created",
            # As text, the payload reaches receivers byte for byte, large integers included.
            "payload_json": json.dumps({"order_id": 2**53 + 1, "total": 25.0}),
        },
        id=f"publish-{uuid.uuid4()}",
        task_queue=os.environ.get("HOOKWRIGHT_TASK_QUEUE", "hookwright"),
    )
    print(event["id"])


asyncio.run(main())
