"""Who else has a review open."""

from fastapi import APIRouter

from handraise.api.auth import Reviewer
from handraise.api.dependencies import TheBackend
from handraise.core.page import Page
from handraise.core.viewers import Viewer, Viewing
from handraise.store import viewers

router = APIRouter(tags=["reviews"])


@router.post("/viewers")
async def note_viewing(viewing: Viewing, who: Reviewer, backend: TheBackend) -> Page[Viewer]:
    """Say which review a tab has open, which holds for 20 seconds, and learn which ones other people have open."""
    async with backend.store.write() as tx:
        await viewers.note(tx, who, viewing.tab, viewing.review)
        return Page(items=await viewers.others(tx, who))
