"""All I/O of a workflow. Model calls and tools are regular activities; bookkeeping is idempotent local activities."""
