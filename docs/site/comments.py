"""Lets the API page show the comment beside a field or a constant, where its shape and unit are."""

import ast
import re
from typing import Any

import griffe

_COMMENT = re.compile(r"  # (?!type:|noqa)(.+)")


class CommentsAsDocstrings(griffe.Extension):
    def on_attribute_instance(self, *, node: Any, attr: griffe.Attribute, **_: Any) -> None:
        if attr.docstring or not isinstance(node, ast.AST):
            return
        if comment := _COMMENT.search("\n".join(attr.lines)):
            attr.docstring = griffe.Docstring(comment[1], parent=attr)
