"""Splits a multipart form in memory. Starlette's parser drops an unclosed last part, and reads a photo that has no
file name as text.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import lru_cache

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

MAX_PARTS = 128


@dataclass
class Part:
    name: str | None = None
    has_filename: bool = False
    chunks: list[bytes] = field(default_factory=list)


@lru_cache(maxsize=64)
def _disposition(header: bytes) -> tuple[str, bool]:
    """A part's name, and whether it has a file name. Clients send the same few, which are slow to parse."""
    options = parse_options_header(header)[1]
    return options.get(b"name", b"").decode(errors="replace"), b"filename" in options


class Form:
    """`parts` holds whatever could be read, even if there is a `flaw`."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.flaw: str | None = None
        self._part = Part()
        self._header = self._value = b""
        self._closed = False

    async def read(self, content_type: str, body: AsyncIterator[bytes]) -> None:
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        if not boundary:
            self.flaw = "its Content-Type has no boundary"
            return
        closing, tail = b"\r\n--%b--" % boundary, b""
        try:
            parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._on_header_field,
                    "on_header_value": self._on_header_value,
                    "on_header_end": self._on_header_end,
                    "on_part_data": self._on_part_data,
                    "on_part_end": self._on_part_end,
                    "on_end": self._on_end,
                },
            )
            async for chunk in body:
                parser.write(chunk)
                tail = tail[-len(closing) :] + chunk[-len(closing) :]
            if not self._closed:
                sent = max(count for count in range(len(closing)) if tail.endswith(closing[:count]))
                begun = self._part.name is not None and not self._part.chunks
                parser.write(closing[sent:])
                # A form that stops at the end of a part lacks only its closing boundary. Any other has lost something.
                if sent < 2 or begun or self._part.name is not None:
                    self.flaw = "it is cut short, or its boundary is not the one in its Content-Type"
        except FormParserError as error:
            self.flaw = str(error).rstrip(".")

    def _on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._part.name, self._part.has_filename = _disposition(self._value)
        self._header = self._value = b""

    def _on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._part.chunks.append(data[start:end])

    def _on_part_end(self) -> None:
        if len(self.parts) == MAX_PARTS:
            raise FormParserError(f"it has more than {MAX_PARTS} parts")
        if not self._part.name:
            self.flaw = "a part has no name"
        self.parts.append(self._part)
        self._part = Part()

    def _on_end(self) -> None:
        self._closed = True
