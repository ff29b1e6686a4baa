#!/bin/sh
# Start `answer` with the temporal CLI, and print its result. TEMPORAL_ADDRESS says where Temporal is.
exec temporal workflow execute --type answer --task-queue "${HANDRAISE_TASK_QUEUE:-handraise}" --output json \
    --input '{"agent": "support", "query": "Where is my parcel?"}'
