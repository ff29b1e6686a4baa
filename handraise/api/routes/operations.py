"""Routes for operations."""

from fastapi import APIRouter

router = APIRouter(tags=["operations"])
