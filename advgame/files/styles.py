"""As much of CSS as it takes to tell whether text can be seen."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import tinycss2
from tinycss2.color3 import RGBA, parse_color

type Colour = tuple[float, float, float]
# By property, whether it is !important, and its value.
type Declarations = dict[str, tuple[bool, str]]

_PROPERTIES = re.compile(
    r"display|visibility|opacity|overflow|color|background(?:-color|-image)?|font(?:-size)?"
    r"|(?:max-)?(?:height|width)"
)
_ATTRIBUTES = {
    "bgcolor": "background-color",
    "background": "background-image",
    "color": "color",
    "text": "color",
}
_TAKEN_BY = {
    "bgcolor": {"body", "table", "tr", "td", "th"},
    "background": {"body", "table", "tr", "td", "th"},
    "color": {"font"},
    "text": {"body"},
}
_SIMPLE_SELECTOR = re.compile(r"[.#]?[\w-]+")
_LENGTH = re.compile(r"\+?(\d{1,9}\.?\d{0,9}|\.\d{1,9})([a-z%]*)")
_RELATIVE_UNITS = ("em", "ex", "ch", "%")
_SIDES = ("height", "width")
_LONG_NUMBER = re.compile(r"(\d{100})\d+")
_BARE_HEX = re.compile(r"[0-9a-f]{6}")
# Of each channel's range: #fefefe on white is as unreadable as white.
_LEAST_CONTRAST = 0.03
_LEAST_OPACITY = 0.03
_LONGEST_STYLE, _LONGEST_SHEET = 2_000, 200_000


@dataclass(frozen=True)
class Look:
    """What an element passes on to those inside it. A colour is None where it is unknown."""

    is_removed: bool = False
    is_invisible: bool = False
    is_tiny: bool = False
    colour: Colour | None = (0, 0, 0)
    background: Colour | None = (1, 1, 1)
    is_clear: bool = False

    @property
    def shows_images(self) -> bool:
        return not (self.is_removed or self.is_invisible)

    @property
    def shows_text(self) -> bool:
        if not self.shows_images or self.is_tiny or self.is_clear:
            return False
        if self.colour is None or self.background is None:
            return True
        pairs = zip(self.colour, self.background, strict=True)
        return any(abs(ink - paper) > _LEAST_CONTRAST for ink, paper in pairs)

    def within(self, style: Mapping[str, str]) -> "Look":
        """The look of a child that has this `style`."""
        is_flat = any(
            _is_tiny(style.get(prefix + side)) for prefix in ("", "max-") for side in _SIDES
        )
        opacity = _LENGTH.fullmatch(style.get("opacity", ""))
        is_removed = (
            self.is_removed
            or style.get("display") == "none"
            or (is_flat and style.get("overflow") in ("hidden", "clip"))
            or bool(opacity and float(opacity[1]) < _LEAST_OPACITY)
        )
        seen = {"hidden": True, "collapse": True, "visible": False, "initial": False}
        size = style.get("font-size", "inherit")
        inherits_size = size == "inherit" or (size.endswith(_RELATIVE_UNITS) and "rem" not in size)
        colour, is_clear, background = self.colour, self.is_clear, self.background
        if style.get("color", "inherit") != "inherit":
            ink = _colour(style["color"])
            colour, is_clear = ink and ink[:3], bool(ink and ink.alpha < _LEAST_OPACITY)
        if "background-color" in style:
            paper = _colour(style["background-color"])
            if paper is None or paper.alpha:
                background = paper[:3] if paper and paper.alpha == 1 else None
        return Look(
            is_removed,
            seen.get(style.get("visibility", ""), self.is_invisible),
            _is_tiny(size) or (self.is_tiny and inherits_size),
            colour,
            background if style.get("background-image", "none") == "none" else None,
            is_clear,
        )


class Sheet:
    """The rules of a page's style sheets whose selector is one tag, class or id.

    Text that is wrongly taken for hidden escapes the filter, so a class or id that some other
    rule restyles is left without its rules.
    """

    def __init__(self, css: str) -> None:
        self._rules: dict[str, tuple[int, Declarations]] = {}
        doubtful = set(_SIMPLE_SELECTOR.findall(css[_LONGEST_SHEET:]))
        # tinycss2 raises on a number of thousands of digits.
        css = _LONG_NUMBER.sub(r"\1", css[:_LONGEST_SHEET])
        rules = tinycss2.parse_stylesheet(css, True, True)
        for order, rule in enumerate(rules):
            if rule.type == "at-rule":
                doubtful.update(_SIMPLE_SELECTOR.findall(_written(rule.content or [])))
            elif rule.type == "qualified-rule" and (declared := _declarations(rule.content)):
                for selector in map(str.strip, _written(rule.prelude).split(",")):
                    if _SIMPLE_SELECTOR.fullmatch(selector):
                        before = self._rules.get(selector, (0, {}))[1]
                        self._rules[selector] = order, _cascade([before, declared])
                    else:
                        doubtful.update(_SIMPLE_SELECTOR.findall(selector))
        for selector in doubtful:
            self._rules.pop(selector, None)
        self._inline: dict[str, Declarations] = {}

    def style(self, tag: str, attributes: Mapping[str, str]) -> dict[str, str]:
        """The properties that apply to an element."""
        own = {
            _ATTRIBUTES[name]: (False, "#" * bool(_BARE_HEX.fullmatch(value)) + value)
            for name in _ATTRIBUTES
            if tag in _TAKEN_BY[name] and (value := attributes.get(name, "").strip().lower())
        }
        if "hidden" in attributes:
            own["display"] = False, "none"
        if tag == "a" and "href" in attributes:
            own["color"] = False, "blue"
        if tag == "font" and "size" in attributes:
            own["font-size"] = False, "medium"
        if tag == "img":
            own |= {side: (False, attributes[side]) for side in _SIDES if side in attributes}
            own["overflow"] = False, "clip"
        classes = [f".{name}" for name in attributes.get("class", "").split()]
        layers = [own]
        for selectors in ([tag], classes, ["#" + attributes.get("id", "")]):
            found = [self._rules[name] for name in selectors if name in self._rules]
            layers += [declared for _, declared in sorted(found, key=lambda rule: rule[0])]
        if (inline := attributes.get("style", "")[:_LONGEST_STYLE]) not in self._inline:
            self._inline[inline] = _declarations(inline)
        layers.append(self._inline[inline])
        return {name: value for name, (_, value) in _cascade(layers).items()}


def _cascade(layers: Iterable[Declarations]) -> Declarations:
    merged: Declarations = {}
    for layer in layers:
        for name, declared in layer.items():
            if name not in merged or declared[0] >= merged[name][0]:
                merged[name] = declared
    return merged


def _declarations(css: Any) -> Declarations:
    layers = []
    for found in tinycss2.parse_declaration_list(css, True, True):
        if found.type == "declaration" and _PROPERTIES.fullmatch(name := found.lower_name):
            value = _written(node for node in found.value if node.type != "comment").strip().lower()
            if name == "font":
                name, value = "font-size", re.split("[ /]", value)[0]
            name = "background-color" if name == "background" else name
            layers.append({name: (found.important, value)})
    return _cascade(layers)


def _written(nodes: Iterable[Any]) -> str:
    try:
        return str(tinycss2.serialize(nodes))
    except RecursionError:
        return ""


def _colour(value: str) -> RGBA | None:
    parsed = parse_color(value[:_LONGEST_STYLE])
    return parsed if isinstance(parsed, RGBA) else None


def _is_tiny(length: str | None) -> bool:
    if not (found := _LENGTH.fullmatch(length or "")):
        return False
    return float(found[1]) <= (1 if found[2] in ("", "px", "pt") else 0)
