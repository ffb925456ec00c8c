"""The audit: how cheaply a model is evaded, by which edits, and what to fix."""

from advgame.auditing.findings import Origin
from advgame.auditing.result import Audit
from advgame.auditing.run import audit

__all__ = ["Audit", "Origin", "audit"]
