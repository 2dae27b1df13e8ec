"""The display hooks of everything that shows itself as a page."""

from hmmbook.views.html import to_html
from hmmbook.views.page import Page
from hmmbook.views.text import to_text


class Shown:
    """Displays as HTML in a notebook and as text in a terminal."""

    def page(self) -> Page:
        """Return the display as plain blocks."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return to_text(self.page())

    def _repr_html_(self) -> str:
        return to_html(self.page())
