"""The whole memory, or a change, held against the code: `stale`, `check`, `status`, `report`."""
