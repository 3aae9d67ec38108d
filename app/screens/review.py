"""Review: which of my labels are probably wrong, or disputed?"""

from fieldmark.app.project import Project
from fieldmark.app.quality.reporting import review_page
from fieldmark.app.web.parts import live, pictures


def build(project: Project) -> None:
    def address(path: str) -> str:
        return "".join(
            f"/api/images/{picture['id']}/small" for picture in pictures(project, [path])
        )

    live(lambda: review_page(project, project.advice(), address, is_live=True))
