"""The states and kinds of jobs, miners and schedules, for the service and its client alike."""

from typing import Literal

JobKind = Literal["update", "remine", "boundary", "purge", "compact", "erase"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Refresh = Literal["batch", "manual"]
MinerStatus = Literal["current", "behind", "mining", "failed"]
Action = Literal["update", "remine"]
