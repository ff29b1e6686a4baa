"""Routes for insights."""

from fastapi import APIRouter

router = APIRouter(tags=["insights"])
