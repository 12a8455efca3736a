"""Which processes should be answering, and are not."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer
from relica.store.accounts import now_ms

_REMEMBERED_MS = 600_000


class RollCall:
    """A process that is stopped says so first. One that is lost while it serves is remembered."""

    def __init__(self, mesh: Mesh, workers: int) -> None:
        self._mesh = mesh
        self._workers = workers
        self._lost_ms: dict[str, int] = {}
        mesh.on_lost.append(self._note_loss)

    def _note_loss(self, peer: Peer) -> None:
        if peer.status.serving:
            self._lost_ms = self._lately_lost() | {peer.id: now_ms()}

    def _lately_lost(self) -> dict[str, int]:
        since_ms = now_ms() - _REMEMBERED_MS
        return {one: ms for one, ms in self._lost_ms.items() if ms > since_ms}

    def report(self) -> dict[str, Any]:
        group = self._mesh.status().group
        return {"group": group, "workers": self._workers, "lost": self._lately_lost()}

    def silent(self, answered: Collection[str]) -> list[str]:
        """Those that are linked to this one or alive by the database, and gave no answer."""
        unlinked = (address.process_id for address in self._mesh.out_of_reach())
        return sorted({*self._mesh.peers, *unlinked} - {*answered})

    def absences(self, reports: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """`reports` are by process. `missing` counts workers that are not yet replaced too."""
        silent = self.silent(reports)
        present = Counter(report["group"] for report in reports.values())
        wanted = {report["group"]: report["workers"] for report in reports.values()}
        short = sum(max(wanted[group] - count, 0) for group, count in present.items())
        lost = {one: ms for report in reports.values() for one, ms in report["lost"].items()}
        return {
            "missing": max(len(silent), short),
            "silent": silent,
            "lost": {one: ms for one, ms in lost.items() if one not in reports},
        }
