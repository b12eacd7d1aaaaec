"""What an exported file says about itself, so that importing it gives the same dataset back."""

from pydantic import BaseModel

from sca_lab.traces.batch import Layout

NAME = "sca_lab"


class Description(BaseModel):
    origin: str
    places: dict[str, str]  # of the traces and each field
    layouts: dict[str, Layout]  # of each field, by its place
    scale: dict[str, float | str]
