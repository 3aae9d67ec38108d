"""The web server: Gradio's frame around the screens, and the routes that their scripts call."""

import mimetypes

import gradio as gr
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from fieldmark import assets
from fieldmark.app.project import Project
from fieldmark.app.screens import confidence, review
from fieldmark.app.web import api
from fieldmark.app.web.forms import data
from fieldmark.app.web.guard import Guard
from fieldmark.app.web.parts import live, scripted
from fieldmark.store.errors import FieldmarkError, InputError

MAX_UPLOAD = "500mb"
DAY = 24 * 3600

# Some Windows registries call scripts plain text, and browsers then refuse them.
mimetypes.add_type("text/javascript", ".js")


def create_server(project: Project, *, login: bool) -> FastAPI:
    server = FastAPI(openapi_url=None)
    server.add_middleware(Guard, admits=project.store.accounts.admits if login else None)
    for kind in (FieldmarkError, OSError):
        server.add_exception_handler(kind, _explain)
    server.include_router(api.routes(project, is_team=login))
    server.mount("/scripts", StaticFiles(directory=assets.DIRECTORY / "js"))
    return gr.mount_gradio_app(
        server,
        _frame(project, is_local=not login),
        "/",
        theme=gr.themes.Base(
            primary_hue="emerald",
            neutral_hue="stone",
            font=["system-ui", "sans-serif"],
            font_mono=["ui-monospace", "monospace"],
        ).set(
            button_primary_background_fill="*primary_700",
            button_primary_background_fill_dark="*primary_700",
        ),
        css_paths=sorted(assets.DIRECTORY.glob("css/*.css")),
        favicon_path=str(assets.DIRECTORY / "icon.svg"),
        auth_dependency=lambda request: request.user,
        max_file_size=MAX_UPLOAD,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        mcp_server=False,
        ssr_mode=False,
    )


def _frame(project: Project, *, is_local: bool) -> gr.Blocks:
    with gr.Blocks(
        title="Fieldmark", analytics_enabled=False, fill_width=True, delete_cache=(DAY, DAY)
    ) as frame:
        scripted("statusbar")
        with gr.Tabs():
            for name in ("label", "grid", "map"):
                with gr.Tab(name.capitalize(), id=name):
                    scripted(name)
            with gr.Tab("Confidence", id="confidence"):
                scripted("checks")
                scripted("tuning")
                live(lambda: confidence.page(project.live))
            with gr.Tab("Review", id="review"):
                live(lambda: review.page(project.live))
            with gr.Tab("Data", id="data"):
                data.build(project, is_local=is_local)
    return frame


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError) else 503)
