"""Routes for actions."""

from fastapi import APIRouter

router = APIRouter(tags=["actions"])
