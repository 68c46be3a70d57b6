"""Lets the API page show the comment beside a field or a constant, where its shape and unit are."""

import re
from typing import Any

import griffe

_COMMENT = re.compile(r"  # (?!type:|noqa)(.+)")


class CommentsAsDocstrings(griffe.Extension):
    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: Any) -> None:
        source = "\n".join(attr.lines)
        if not attr.docstring and (comment := _COMMENT.search(source)):
            attr.docstring = griffe.Docstring(comment[1], parent=attr)
        if source.lstrip().startswith("self."):  # how a constructor computes it is no help
            attr.value = None
