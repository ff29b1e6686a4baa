"""Routes for learning."""

from fastapi import APIRouter

router = APIRouter(tags=["learning"])
