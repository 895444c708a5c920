"""The web pages. Each is static HTML that its script fills from the API."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader

PAGES = ("capture", "calibrate", "review", "library", "results", "segment")

router = APIRouter(include_in_schema=False)
_templates = Environment(loader=PackageLoader("leaflab.service"), autoescape=True)


@router.get("/")
async def home() -> RedirectResponse:
    return RedirectResponse(f"/{PAGES[0]}", 303)


def _page(name: str) -> Callable[[Request], Awaitable[HTMLResponse]]:
    async def show(request: Request) -> HTMLResponse:
        station = request.app.state.station.workspace.station
        return HTMLResponse(
            _templates.get_template(f"{name}.html").render(page=name, pages=PAGES, station=station)
        )

    return show


for _name in PAGES:
    router.get(f"/{_name}")(_page(_name))
